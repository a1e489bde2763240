package dataset

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/bundle"
)

// cheXpert has train.csv and valid.csv beside {train,valid}/patientN/studyN/viewN_{frontal,lateral}.jpg.
// Only frontal views are taken. A label is 1 if present, 0 if absent, -1 if uncertain, and empty if unmentioned.
var cheXpert = layout{
	name: "CheXpert", marks: []string{"Path", "Frontal/Lateral"},
	paths: cheXpertPaths, labels: cheXpertLabels, wanted: frontalViews,
}

var (
	// cheXpertClasses are the five of its competition.
	cheXpertClasses = []string{"Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Pleural Effusion"}
	// presentIfUncertain follows Xiao et al. For the other three, uncertain counts as absent.
	presentIfUncertain = []string{"Atelectasis", "Edema"}
	uncertainCell      = regexp.MustCompile(`(?i)^[-−]1([.,]00?|([.,]0+)?e\+?0+)?$`)
)

// evaluateOnValid makes valid.csv the test split. Papers report on it, so training must not select on it.
func evaluateOnValid(places map[Part]place) {
	valid := places[Validation].path
	if strings.EqualFold(filepath.Base(valid), "valid.csv") && !isFile(places[Test].path) && layoutName(valid) == cheXpert.name {
		places[Test] = places[Validation]
		delete(places, Validation)
	}
}

func frontalViews(t table, found findings) []row {
	column := findColumn(t.header, "Frontal/Lateral")
	return slices.DeleteFunc(t.rows, func(r row) bool {
		frontal := strings.EqualFold(r.cell(column), "frontal")
		if !frontal && !strings.EqualFold(r.cell(column), "lateral") {
			t.reject(r, column, "Frontal or Lateral", found)
		}
		return !frontal
	})
}

// cheXpertPaths drops the top folder that Path begins with, as the file lies in it and it may have been renamed.
func cheXpertPaths(t table) []string {
	below := map[string]bool{}
	return eachRow(t, func(r row) string {
		top, rest, _ := strings.Cut(t.image(r), "/")
		if _, known := below[top]; !known {
			below[top] = !strings.HasPrefix(strings.ToLower(top), "chexpert") || isFolder(t.resolve(top))
		}
		if below[top] {
			return t.resolve(t.image(r))
		}
		return t.resolve(rest)
	})
}

func cheXpertLabels(t table, found findings) (Set, error) {
	columns, err := t.columns(cheXpertClasses...)
	if err != nil {
		return Set{}, err
	}
	return Set{Task: bundle.MultiLabel, Classes: slices.Clone(cheXpertClasses), Samples: eachRow(t, func(r row) Sample {
		sample := Sample{Labels: make([]bool, len(columns))}
		if folder := filepath.Base(filepath.Dir(filepath.Dir(t.image(r)))); strings.HasPrefix(folder, "patient") {
			sample.Patient = strings.Clone(folder) // or the whole row stays in memory
		}
		for i, column := range columns {
			cell := r.cell(column)
			if cell == "" {
				continue
			}
			present, valid := flag(cell)
			switch {
			case valid:
				sample.Labels[i] = present
			case uncertainCell.MatchString(cell):
				sample.Labels[i] = slices.Contains(presentIfUncertain, cheXpertClasses[i])
			case !slices.Contains([]string{"nan", "na"}, strings.ToLower(cell)): // empty, as pandas and R write it
				t.reject(r, column, "1, 0, -1 or nothing", found)
			}
		}
		return sample
	})}, nil
}
