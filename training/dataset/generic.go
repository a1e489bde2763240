package dataset

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/currimae/currimae/models/bundle"
)

// maxClasses is far above any real task, and bounds the memory of a column of names.
const maxClasses = 1000

var (
	patientHeaders = []string{"patient", "patientid", "subject", "subjectid"}
	classHeaders   = []string{"class", "label", "diagnosis"}
)

// genericTable has a column of paths, perhaps one of patients, and either 0/1 columns or one column of classes.
var genericTable = layout{name: "table", paths: relativePaths, labels: genericLabels}

func relativePaths(t table) []string {
	return eachRow(t, func(r row) string { return t.resolve(t.image(r)) })
}

func patientID(cell string) string {
	id, _ := identifier(strings.ToLower(cell))
	return id
}

func genericLabels(t table, found findings) (set Set, err error) {
	columns, remarks, err := t.labelColumns()
	if err != nil {
		return Set{}, err
	}
	notFlag := func(r row) bool { _, valid := flag(r.cell(columns[0])); return !valid }
	if len(columns) == 1 && columns[0] == findColumn(t.header, classHeaders...) && slices.ContainsFunc(t.rows, notFlag) {
		set, err = t.classColumn(columns[0], found)
	} else {
		set = t.flagColumns(columns, found)
	}
	if err != nil {
		return Set{}, err
	}
	set.Remarks = remarks
	patientColumn := findColumn(t.header, patientHeaders...)
	for i, r := range t.rows {
		set.Samples[i].Patient = patientID(r.cell(patientColumn))
	}
	return set, checkClassNames(set.Classes)
}

// labelColumns are those that hold a 0 or a 1 anywhere, and the column of class names. The rest are remarks.
func (t table) labelColumns() (columns []int, remarks []string, err error) {
	patientColumn, classColumn := findColumn(t.header, patientHeaders...), findColumn(t.header, classHeaders...)
	for column, name := range t.header {
		hasFlag := func(r row) bool { _, valid := flag(r.cell(column)); return valid }
		switch {
		case column == t.pathColumn || column == patientColumn:
		case column == 0 && (name == "" || name == "Unnamed: 0"): // row numbers from pandas or R
		case column != classColumn && !slices.ContainsFunc(t.rows, hasFlag):
			if name != "" {
				remarks = append(remarks, name)
			}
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

func (t table) flagColumns(columns []int, found findings) Set {
	set := Set{Task: bundle.MultiLabel}
	for _, column := range columns {
		set.Classes = append(set.Classes, t.header[column])
	}
	set.Samples = eachRow(t, func(r row) Sample {
		labels := make([]bool, len(columns))
		for i, column := range columns {
			labels[i] = t.flag(r, column, found)
		}
		return Sample{Labels: labels}
	})
	return set
}

func (t table) classColumn(column int, found findings) (Set, error) {
	_, numbered := identifier(t.rows[0].cell(column))
	classOf := eachRow(t, func(r row) string {
		class, numeric := identifier(norm.NFC.String(r.cell(column)))
		// A list is several classes. A negative number, or a word among numbers, stands for an uncertain label.
		if class == "" || strings.ContainsAny(class, "|;") || class[0] == '-' || numeric != numbered {
			t.reject(r, column, "exactly one class like the first", found)
			return ""
		}
		return class
	})
	classes := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(classOf))), func(class string) bool { return class == "" })
	if len(classes) > maxClasses {
		return Set{}, fmt.Errorf("%q may hold %d classes, and has %d", t.header[column], maxClasses, len(classes))
	}
	set := Set{Task: bundle.MultiClass, Classes: classes}
	for _, class := range classOf {
		set.Samples = append(set.Samples, Sample{Labels: oneHot(slices.Index(classes, class), len(classes))})
	}
	return set, nil
}

// oneHot is all false for the class -1.
func oneHot(class, classes int) []bool {
	labels := make([]bool, classes)
	if class >= 0 {
		labels[class] = true
	}
	return labels
}

// checkClassNames refuses two spellings of one name, which would be learnt as two classes.
func checkClassNames(classes []string) error {
	named := map[string]string{}
	for _, class := range classes {
		key := strings.TrimRight(nameKey(class), ".")
		if twin, found := named[key]; found {
			return fmt.Errorf("%q and %q name the same class", twin, class)
		}
		named[key] = class
	}
	return nil
}
