package dataset

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/currimae/currimae/models/bundle"
)

// plainList has no header. Each line is a path and then integers: the number of a class, or a 0 or 1 for each
// label. Classes are named by their number from 0, unless classNamesFile lies beside the list.
var plainList = layout{name: "plain list", paths: relativePaths, labels: plainLabels}

const (
	classNamesFile  = "classes.txt"
	plainSeparators = " \t,;"
)

var (
	errNoHeader = errors.New("no header with a column named path; a label file is CSV with that and a 0/1 column for each class, " +
		"or has a path and integer labels on every line")
	plainLabel = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// cutLabels takes up to count numbers from the end of a line, and returns the path and then those.
func cutLabels(line string, count int) []string {
	var cells []string
	for len(cells) < count {
		start := strings.LastIndexAny(line, plainSeparators) + 1
		label := strings.Trim(line[start:], `"`)
		if start == 0 || !plainLabel.MatchString(label) {
			break
		}
		cells, line = append(cells, label), strings.TrimRight(line[:start], plainSeparators)
	}
	cells = append(cells, strings.Trim(line, `"`))
	slices.Reverse(cells)
	return cells
}

func parsePlainList(text, file string) (table, error) {
	t, number := table{file: file, layout: plainList}, 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.Trim(trim(line), plainSeparators); line == "" || strings.HasPrefix(line, "sep=") {
			continue
		}
		if t.header == nil {
			if t.header = t.plainHeader(line); t.header == nil {
				return table{}, errNoHeader
			}
		}
		cells := cutLabels(line, len(t.header)-1)
		if len(cells) < len(t.header) {
			return table{}, fmt.Errorf("line %d ends in %d integer labels, and line %d in %d", number, len(cells)-1, t.rows[0].line, len(t.header)-1)
		}
		t.rows = append(t.rows, row{number, cells})
	}
	if len(t.rows) == 0 {
		return table{}, errNoHeader
	}
	return t, nil
}

// plainHeader counts the labels on the first line. It is nil if the line looks like a header of unknown columns.
func (t table) plainHeader(line string) []string {
	exists := func(labels int) bool { return isFile(t.resolve(t.image(row{cells: cutLabels(line, labels)}))) }
	most := len(cutLabels(line, maxClasses)) - 1
	if most == 0 && strings.ContainsAny(line, ",;\t|") && !exists(0) {
		return nil
	}
	// A file's own name may end in a number.
	header := []string{"path"}
	for labels := 0; labels < most && !exists(labels); labels++ {
		header = append(header, strconv.Itoa(labels))
	}
	return header
}

func plainLabels(t table, found findings) (Set, error) {
	var names []string
	if file := filepath.Join(filepath.Dir(t.file), classNamesFile); isFile(file) {
		var err error
		if names, err = readNames(file); err != nil {
			return Set{}, err
		}
		if len(names) > maxClasses {
			return Set{}, fmt.Errorf("%s may name %d classes, and has %d", classNamesFile, maxClasses, len(names))
		}
		if err := checkClassNames(names); err != nil {
			return Set{}, err
		}
	}
	labels := len(t.header) - 1
	switch {
	case labels == 0:
		return Set{}, fmt.Errorf("line %d has no labels, and there is %w", t.rows[0].line, errNoHeader)
	case labels == 1 && names == nil:
		return t.classColumn(1, found)
	case labels == 1 && len(names) > 1:
		return t.numberedClasses(names, found), nil
	case names != nil && len(names) != labels:
		return Set{}, fmt.Errorf("each line has %d labels, and %s names %d", labels, classNamesFile, len(names))
	case names != nil:
		t.header = append([]string{"path"}, names...)
	}
	columns := make([]int, labels)
	for i := range columns {
		columns[i] = i + 1
	}
	return t.flagColumns(columns, found), nil
}

func (t table) numberedClasses(names []string, found findings) Set {
	return Set{Task: bundle.MultiClass, Classes: names, Samples: eachRow(t, func(r row) Sample {
		id, _ := identifier(r.cell(1))
		class, err := strconv.Atoi(id)
		if err != nil || class < 0 || class >= len(names) {
			t.reject(r, 1, fmt.Sprintf("a class of %s from 0 to %d", classNamesFile, len(names)-1), found)
			class = -1
		}
		return Sample{Labels: oneHot(class, len(names))}
	})}
}
