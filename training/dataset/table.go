package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxTableBytes = 1 << 30
	// maxTitleRows is how far down the header may be.
	maxTitleRows = 20
)

var pathHeaders = []string{"path", "file", "filename", "filepath", "image", "imagepath"}

// table is a file of delimited text with a column of image paths.
type table struct {
	header     []string
	pathColumn int
	rows       [][]string
	// lines and paths hold each row's place in the file, and its image.
	lines []int
	paths []string
}

// headerKey lets `Patient ID`, `patient_id` and `PatientID` name the same column.
func headerKey(cell string) string {
	return strings.NewReplacer(" ", "", "_", "", "-", "").Replace(strings.ToLower(cell))
}

func findColumn(header, keys []string) int {
	for _, key := range keys {
		if place := slices.IndexFunc(header, func(cell string) bool { return headerKey(cell) == key }); place >= 0 {
			return place
		}
	}
	return -1
}

func readTable(path string) (table, error) {
	file, err := os.Open(path)
	if err != nil {
		return table{}, err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxTableBytes+1))
	if err != nil {
		return table{}, err
	}
	if len(text) > maxTableBytes {
		return table{}, fmt.Errorf("%s is larger than the 1 GiB that a label file may have", path)
	}
	t, err := parseTable(string(text), filepath.Dir(path))
	if err != nil {
		return table{}, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// parseTable resolves relative image paths against dir.
func parseTable(text, dir string) (table, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimRight(text, "\x1a"))
	t, reader := findHeader(text)
	if reader == nil {
		return table{}, errors.New("no header with a column named path; a label file is CSV with that and a 0/1 column for each class")
	}
	for {
		row, err := readRow(reader)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return table{}, err
		}
		if len(row) == 0 || slices.Equal(row, t.header) {
			continue
		}
		line, _ := reader.FieldPos(0)
		if len(row) > len(t.header) {
			return table{}, fmt.Errorf("line %d has %d cells, and the header has %d", line, len(row), len(t.header))
		}
		row = append(row, make([]string, len(t.header)-len(row))...)
		path := strings.ReplaceAll(row[t.pathColumn], `\`, "/")
		if path == "" {
			return table{}, fmt.Errorf("line %d has no path", line)
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		t.rows, t.lines, t.paths = append(t.rows, row), append(t.lines, line), append(t.paths, filepath.Clean(path))
	}
	if len(t.rows) == 0 {
		return table{}, errors.New("no rows below the header")
	}
	return t, nil
}

// findHeader finds the separator under which a row names the path column, and returns a reader of the rows
// below it. The widest such row wins, since a title may be just that word.
func findHeader(text string) (t table, below *csv.Reader) {
	for _, separator := range ",;\t|" {
		for skip := range maxTitleRows {
			reader := csv.NewReader(strings.NewReader(text))
			reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
			reader.TrimLeadingSpace = separator != '\t'
			var row []string
			for range skip + 1 {
				row, _ = readRow(reader)
			}
			if column := findColumn(row, pathHeaders); column >= 0 && len(row) > len(t.header) {
				t, below = table{header: row, pathColumn: column}, reader
			}
		}
	}
	return t, below
}

// readRow trims the cells of the next row, and drops the empty ones at its end.
func readRow(reader *csv.Reader) ([]string, error) {
	row, err := reader.Read()
	end := 0
	for i := range row {
		if row[i] = strings.TrimSpace(row[i]); row[i] != "" {
			end = i + 1
		}
	}
	return row[:end], err
}
