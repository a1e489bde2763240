package landmarks

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/currimae/currimae/dicomio/fault"
)

const (
	// MaxBytes is the size of the longest file that is read. BoneFinder's have about 3,000 bytes.
	MaxBytes = 64 << 10
	// maxCoordinate is beyond any image, even for points that were saved in pixels.
	maxCoordinate = 1e6
	count         = len(Sides) * PerHip
)

var (
	opening  = regexp.MustCompile(`(?m)^[^\x00\n{]*\{\s*$`)
	declared = regexp.MustCompile(`(?i)n_points\s*:\s*(\d+)`)
)

func malformed(format string, args ...any) error {
	return fault.New(fault.BadLandmarks, "the .pts file "+format, args...)
}

func asText(data []byte) string {
	data, _, _ = transform.Bytes(textunicode.BOMOverride(encoding.Nop.NewDecoder()), data) // it replaces what it cannot read
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "").Replace(string(data))
}

// Resembles tells a .pts file, sound or not, from an image.
func Resembles(data []byte) bool {
	if len(data) > MaxBytes {
		return false
	}
	text := asText(data)
	return !strings.ContainsRune(text, 0) && (opening.MatchString(text) || declared.MatchString(text))
}

// Parse reads a .pts file: header lines, "{", a line "x y" for each point, and "}".
func Parse(data []byte) (*Pelvis, error) {
	if len(data) > MaxBytes {
		return nil, malformed("is longer than %d bytes", MaxBytes)
	}
	header, rest, opened := strings.Cut(asText(data), "{")
	body, after, closed := strings.Cut(rest, "}")
	switch {
	case !opened:
		return nil, malformed(`has no line "{" before its points`)
	case !closed:
		return nil, malformed(`is cut short: it has no line "}" after its points`)
	case strings.TrimSpace(after) != "":
		return nil, malformed(`goes on after its "}"`)
	}
	var points []Point
	for index, line := range strings.Split(body, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		point, ok := parsePoint(line)
		if !ok {
			return nil, malformed("does not have two numbers, x and y, on line %d", strings.Count(header, "\n")+index+1)
		}
		points = append(points, point)
	}
	if len(points) != count {
		return nil, malformed("has %d points, and a pelvis has %d: %d of the right hip, then %[3]d of the left", len(points), count, PerHip)
	}
	if match := declared.FindStringSubmatch(header); match != nil && match[1] != strconv.Itoa(count) {
		return nil, malformed("has %d points, but its n_points says otherwise", count)
	}
	return &Pelvis{Hip(points[:PerHip]), Hip(points[PerHip:])}, nil
}

// parsePoint takes a comma inside a number for its decimal mark, as no radiograph is a thousand millimetres wide.
func parsePoint(line string) (Point, bool) {
	fields := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == ';' })
	if len(fields) == 1 && strings.Count(line, ".") == 2 {
		fields = strings.Split(fields[0], ",")
	}
	if len(fields) != 2 {
		return Point{}, false
	}
	var values [2]float64
	for i, field := range fields {
		value, err := strconv.ParseFloat(strings.Replace(strings.TrimSuffix(field, ","), ",", ".", 1), 64)
		if err != nil || !(math.Abs(value) <= maxCoordinate) {
			return Point{}, false
		}
		values[i] = value
	}
	return Point{values[0], values[1]}, true
}

// Encode writes a .pts file that reads back exactly.
func (p *Pelvis) Encode() []byte {
	text := fmt.Appendf(nil, "version: 1\nn_points: %d\n{\n", count)
	for _, hip := range p {
		for _, point := range hip {
			text = fmt.Appendln(text, point.X, point.Y)
		}
	}
	return append(text, "}\n"...)
}
