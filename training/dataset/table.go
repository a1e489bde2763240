package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maxTitleRows is how far down the header may be, and headBytes how far into the file.
	maxTitleRows = 20
	headBytes    = 256 << 10
	maxColumns   = 2 * maxClasses
)

// pathHeaders name the column of images, in order of preference.
var pathHeaders = []string{"path", "file", "filename", "filepath", "image", "imagepath", "imagename", "imageindex", "imageid"}

// table is a label file: a row for each image.
type table struct {
	file   string
	layout layout
	header []string
	// pathColumn names the image, in the layout's own way.
	pathColumn int
	rows       []row
}

type row struct {
	// line is the row's place in the file.
	line  int
	cells []string
}

// cell is empty beyond the row's end, and in a column that was not found.
func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// findColumn returns the column that has the first of names to occur, however it is spelt, or -1.
func findColumn(header []string, names ...string) int {
	for _, name := range names {
		key := nameKey(name)
		if place := slices.IndexFunc(header, func(cell string) bool { return nameKey(cell) == key }); place >= 0 {
			return place
		}
	}
	return -1
}

// columns returns the column of each name, which must occur once.
func (t table) columns(names ...string) (columns []int, err error) {
	for _, name := range names {
		column := findColumn(t.header, name)
		if column < 0 {
			return nil, fmt.Errorf("there is no column %q, which %s has", name, t.layout.name)
		}
		if findColumn(t.header[column+1:], name) >= 0 {
			return nil, fmt.Errorf("there are two columns %q", name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// image is the row's entry in the path column, with forward slashes.
func (t table) image(r row) string { return strings.ReplaceAll(r.cell(t.pathColumn), `\`, "/") }

// resolve finds a path that is relative to the file.
func (t table) resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(t.file), path)
}

// flag reads a 0/1 cell, and notes any other value.
func (t table) flag(r row, column int, found findings) bool {
	present, valid := flag(r.cell(column))
	if !valid {
		t.reject(r, column, "0 or 1", found)
	}
	return present
}

func (t table) reject(r row, column int, expected string, found findings) {
	found.add(unknownLabel, "%s line %d has %.60q under %q instead of %s", filepath.Base(t.file), r.line, r.cell(column), t.header[column], expected)
}

func readTable(path string) (table, error) {
	text, err := ReadText(path)
	if err != nil {
		return table{}, err
	}
	t, err := parseTable(text, path)
	if err != nil {
		return table{}, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func parseTable(text, file string) (table, error) {
	header, separator, above := findHeader(text)
	if header == nil {
		return parsePlainList(text, file)
	}
	if len(header) > maxColumns {
		return table{}, fmt.Errorf("the header has %d columns, and may have %d", len(header), maxColumns)
	}
	t := table{file: file, layout: layoutOf(header), header: header, pathColumn: findColumn(header, pathHeaders...)}
	if t.layout.marks != nil {
		t.pathColumn = findColumn(header, t.layout.marks[0])
	}
	reader := newReader(text, separator)
	for index := 0; ; index++ {
		cells, err := readRow(reader)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return table{}, err
		}
		if index <= above || len(cells) == 0 || slices.Equal(cells, header) {
			continue
		}
		line, _ := reader.FieldPos(0)
		r := row{line, cells}
		switch {
		case len(cells) > len(header) && !t.layout.ragged:
			return table{}, fmt.Errorf("line %d has %d cells, and the header has %d", line, len(cells), len(header))
		case t.image(r) == "":
			return table{}, fmt.Errorf("line %d has no path", line)
		case slices.ContainsFunc(cells, func(cell string) bool { return swallowsRows(cell, separator, len(header)) }):
			return table{}, fmt.Errorf("line %d opens a quotation that takes in the rows below it", line)
		}
		t.rows = append(t.rows, r)
	}
	if len(t.rows) == 0 {
		return table{}, errors.New("no rows below the header")
	}
	return t, nil
}

// swallowsRows tells a cell whose quotation mark is never closed from a remark of several lines.
func swallowsRows(cell string, separator rune, columns int) bool {
	_, below, _ := strings.Cut(cell, "\n")
	return below != "" && strings.Count(below, string(separator)) >= columns-1
}

// findHeader finds the separator under which a row names the path column, and counts the rows above it.
// The widest such row wins, since a title may be just that word.
func findHeader(text string) (header []string, separator rune, above int) {
	for _, candidate := range ",;\t|" {
		reader := newReader(text[:min(len(text), headBytes)], candidate)
		for index := range maxTitleRows {
			if cells, _ := readRow(reader); len(cells) > len(header) && findColumn(cells, pathHeaders...) >= 0 {
				header, separator, above = cells, candidate, index
			}
		}
	}
	return header, separator, above
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// readRow trims the cells of the next row, and drops the empty ones at its end.
func readRow(reader *csv.Reader) ([]string, error) {
	cells, err := reader.Read()
	end := 0
	for i := range cells {
		if cells[i] = trim(cells[i]); cells[i] != "" {
			end = i + 1
		}
	}
	return cells[:end], err
}
