package dataset

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxTextBytes = 1 << 30

// ReadText returns a whole file as UTF-8 with Unix line ends.
func ReadText(path string) (string, error) {
	data, err := readStart(path, maxTextBytes+1)
	if err != nil {
		return "", err
	}
	if len(data) > maxTextBytes {
		return "", fmt.Errorf("%s is larger than the 1 GiB that a label file may have", path)
	}
	text := asText(data)
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not a text file; save a workbook as CSV UTF-8", path)
	}
	return text, nil
}

func readStart(path string, bytes int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, bytes))
}

func asText(data []byte) string {
	unmarked := encoding.Nop
	if !utf8.Valid(data) {
		unmarked = charmap.Windows1252 // Excel's plain "CSV"
	}
	// These decoders replace what they cannot read, and do not fail.
	data, _, _ = transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), data)
	text := strings.TrimRight(string(data), "\x1a")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// readNames returns the lines of a file that has one name on each.
func readNames(path string) (names []string, err error) {
	text, err := ReadText(path)
	for line := range strings.Lines(text) {
		if name := strings.Trim(trim(line), `"`); name != "" {
			names = append(names, name)
		}
	}
	return names, err
}
