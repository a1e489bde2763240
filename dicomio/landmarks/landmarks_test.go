package landmarks

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/currimae/currimae/dicomio/fault"
)

func sample() (*Pelvis, string) {
	var pelvis Pelvis
	for i := range count {
		pelvis[i/PerHip][i%PerHip] = Point{float64(i) + 0.125, 200.5 - float64(2*i)}
	}
	return &pelvis, string(pelvis.Encode())
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, clean := sample()
	require.True(t, strings.HasPrefix(clean, "version: 1\nn_points: 160\n{\n0.125 200.5\n1.125 198.5\n"))
	between := regexp.MustCompile(`(\d) ([-\d])`)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean":                  clean,
		"CRLF":                   strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                     strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":                    "\ufeff" + clean,
		"UTF-16":                 utf16,
		"decimal commas":         strings.ReplaceAll(clean, ".", ","),
		"commas and semicolons":  between.ReplaceAllString(strings.ReplaceAll(clean, ".", ","), "$1;$2"),
		"tabs":                   between.ReplaceAllString(clean, "$1\t$2"),
		"a comma between":        between.ReplaceAllString(clean, "$1,$2"),
		"a comma and a space":    between.ReplaceAllString(clean, "$1, $2"),
		"upper case":             strings.ToUpper(clean),
		"blank lines and spaces": strings.ReplaceAll(clean, "\n", "  \n\n "),
		"no header, no last end": strings.TrimSpace(strings.SplitN(clean, "\n", 3)[2]),
		"exponents":              strings.Replace(clean, "0.125", "1.25E-01", 1),
	} {
		got, err := Parse([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
		assert.True(t, Resembles([]byte(text)), name)
	}
	assert.False(t, Resembles([]byte("\x89PNG\r\n\x1a\n\x00\n{\n")))
}

func TestRefusalsNameTheCause(t *testing.T) {
	_, clean := sample()
	second := func(line string) string { return strings.Replace(clean, "1.125 198.5", line, 1) }
	for _, c := range [][2]string{
		{"", `no line "{"`}, {clean[:len(clean)-5], "cut short"}, {clean + clean, "goes on after"},
		{second(""), "has 159 points"}, {second("1 2\n3 4"), "has 161 points"},
		{second("NaN 2"), "line 5"}, {second("1 2 3"), "line 5"}, {second("1,125"), "line 5"}, {second("1e9 2"), "line 5"}, {second("1,5,2,5"), "line 5"},
		{strings.Replace(clean, "160", "148", 1), "n_points"}, {clean + strings.Repeat(" ", MaxBytes), "longer than"},
	} {
		_, err := Parse([]byte(c[0]))
		assert.ErrorContains(t, err, "bad_landmarks: ")
		assert.ErrorContains(t, err, c[1])
	}
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		image, other string
		found        bool
	}{
		{"a.dcm", "a.dcm.pts", true}, {"a.dcm", "a.pts", true}, {"A.DCM", "A.DCM.PTS", true}, {"A.DCM", "A.dcm.pts", true},
		{"1.2.3", "1.2.3.pts", true}, {"images/T08/a.dcm", "pointfiles/T08/a.dcm.pts", true},
		{"1.2.3", "1.2.pts", false}, {"images/T08/a.dcm", "pointfiles/T00/a.dcm.pts", false}, {"a.dcm", "a.pts/b", false},
	} {
		dir := t.TempDir()
		other := filepath.Join(dir, c.other)
		require.NoError(t, os.MkdirAll(filepath.Dir(other), 0o700))
		require.NoError(t, os.WriteFile(other, nil, 0o600))
		assert.Equal(t, map[bool]string{true: other}[c.found], Find(filepath.Join(dir, c.image)), c)
	}
}

func FuzzParse(f *testing.F) {
	_, clean := sample()
	f.Add([]byte(clean))
	f.Add([]byte("\xff\xfe{\x001\x00,\x005\x00}\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		Resembles(data)
		pelvis, err := Parse(data)
		if err != nil {
			require.IsType(t, &fault.Error{}, err)
			return
		}
		again, err := Parse(pelvis.Encode())
		require.NoError(t, err)
		require.Equal(t, pelvis, again)
	})
}
