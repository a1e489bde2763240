package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/currimae/currimae/models/bundle"
)

// maxClasses is far above any real task, and bounds the memory of a column of names.
const maxClasses = 1000

var (
	patientHeaders = []string{"patient", "patientid", "subject", "subjectid"}
	classHeaders   = []string{"class", "label", "diagnosis"}
)

func readLabelFile(path string) (Set, error) {
	t, err := readTable(path)
	if err != nil {
		return Set{}, err
	}
	set, err := t.labelled()
	if err != nil {
		return Set{}, fmt.Errorf("%s: %w", path, err)
	}
	set.Source = path
	return set, nil
}

// labelColumns are those that hold a 0 or a 1 anywhere, and the column of class names. The rest are remarks.
func (t table) labelColumns() (columns []int, remarks []string, err error) {
	patientColumn, classColumn := findColumn(t.header, patientHeaders), findColumn(t.header, classHeaders)
	for column, name := range t.header {
		hasFlag := func(row []string) bool {
			return presentCell.MatchString(row[column]) || absentCell.MatchString(row[column])
		}
		switch {
		case column == t.pathColumn || column == patientColumn:
		case column == 0 && (name == "" || name == "Unnamed: 0"): // row numbers from pandas or R
		case column != classColumn && !slices.ContainsFunc(t.rows, hasFlag):
			remarks = append(remarks, name)
		case name == "":
			return nil, nil, fmt.Errorf("column %d has no name", column+1)
		default:
			columns = append(columns, column)
		}
	}
	if len(columns) == 0 || len(columns) > maxClasses {
		return nil, nil, fmt.Errorf("there must be from 1 to %d columns of 0/1 labels beside the path, or one named label with class names", maxClasses)
	}
	return columns, remarks, nil
}

func (t table) labelled() (Set, error) {
	columns, remarks, err := t.labelColumns()
	if err != nil {
		return Set{}, err
	}
	set, err := t.flagColumns(columns)
	if err != nil && len(columns) == 1 && findColumn(t.header, classHeaders) == columns[0] {
		set, err = t.classColumn(columns[0])
	}
	if err != nil {
		return Set{}, err
	}
	if err := checkClassNames(set.Classes); err != nil {
		return Set{}, err
	}
	set.Remarks = remarks
	patientColumn, firstLine := findColumn(t.header, patientHeaders), map[string]int{}
	for i, path := range t.paths {
		if line, listed := firstLine[path]; listed {
			return Set{}, fmt.Errorf("lines %d and %d list the same image", line, t.lines[i])
		}
		firstLine[path] = t.lines[i]
		set.Samples[i].Path = path
		if patientColumn >= 0 {
			set.Samples[i].Patient, _ = identifier(strings.ToLower(t.rows[i][patientColumn]))
		}
	}
	return set, nil
}

func (t table) flagColumns(columns []int) (Set, error) {
	set := Set{Task: bundle.MultiLabel, Samples: make([]Sample, len(t.rows))}
	for _, column := range columns {
		set.Classes = append(set.Classes, t.header[column])
	}
	for i, row := range t.rows {
		for _, column := range columns {
			present := presentCell.MatchString(row[column])
			if !present && !absentCell.MatchString(row[column]) {
				return Set{}, fmt.Errorf("line %d has %q under %q, where a label must be 0 or 1", t.lines[i], row[column], t.header[column])
			}
			set.Samples[i].Labels = append(set.Samples[i].Labels, present)
		}
	}
	return set, nil
}

func (t table) classColumn(column int) (Set, error) {
	_, numbered := identifier(t.rows[0][column])
	classOf := make([]string, len(t.rows))
	for i, row := range t.rows {
		class, numeric := identifier(row[column])
		// A list is several classes. A negative number, or a word among numbers, stands for an uncertain label.
		if class == "" || strings.ContainsAny(class, "|;") || class[0] == '-' || numeric != numbered {
			return Set{}, fmt.Errorf("line %d has %q under %q, where exactly one class like those above must be", t.lines[i], row[column], t.header[column])
		}
		classOf[i] = class
	}
	set := Set{Task: bundle.MultiClass, Classes: slices.Compact(slices.Sorted(slices.Values(classOf)))}
	if len(set.Classes) < 2 || len(set.Classes) > maxClasses {
		return Set{}, fmt.Errorf("%q must hold from 2 to %d classes, not %d", t.header[column], maxClasses, len(set.Classes))
	}
	for _, class := range classOf {
		set.Samples = append(set.Samples, Sample{Labels: oneHot(slices.Index(set.Classes, class), len(set.Classes))})
	}
	return set, nil
}

func checkClassNames(classes []string) error {
	for i, class := range classes {
		if strings.ContainsRune(class, utf8.RuneError) {
			return errors.New("the class names are not UTF-8; save the file as CSV UTF-8")
		}
		if twin := slices.IndexFunc(classes[:i], func(other string) bool { return strings.EqualFold(other, class) }); twin >= 0 {
			return fmt.Errorf("%q and %q name the same class", classes[twin], class)
		}
	}
	return nil
}
