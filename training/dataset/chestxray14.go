package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/bundle"
)

// chestXray14 has one label file, Data_Entry_2017.csv or Data_Entry_2017_v2020.csv, whose later columns have
// commas in their names. The images are in images/, or in images_001/images/ to images_012/images/.
// Two lists of file names give the official split.
var chestXray14 = layout{
	name: "ChestX-ray14", marks: []string{"Image Index", "Finding Labels"}, ragged: true,
	paths: chestXray14Paths, labels: chestXray14Labels,
}

var (
	// chestXray14Versions may lie side by side, and then the later one is read.
	chestXray14Versions = []string{"Data_Entry_2017.csv", "Data_Entry_2017_v2020.csv"}
	chestXray14Folder   = regexp.MustCompile(`(?i)^images(_\d+)?$`)
	chestXray14Lists    = map[Part]string{train: "train_val_list.txt", Test: "test_list.txt"}
	chestXray14Classes  = []string{
		"Atelectasis", "Cardiomegaly", "Effusion", "Infiltration", "Mass", "Nodule", "Pneumonia", "Pneumothorax",
		"Consolidation", "Edema", "Emphysema", "Fibrosis", "Pleural_Thickening", "Hernia",
	}
)

// officialSplit returns the places of the lists beside a label file, or nil if there are none.
func officialSplit(file string) map[Part]place {
	places, present := map[Part]place{}, false
	for part, name := range chestXray14Lists {
		list := filepath.Join(filepath.Dir(file), name)
		places[part], present = place{path: file, list: list}, present || isFile(list)
	}
	if !present {
		return nil
	}
	return places
}

// keepListed drops the rows of the images that the list does not name.
func (t *table) keepListed(list string, found findings) error {
	names, err := readNames(list)
	if err != nil {
		return err
	}
	hasRow := make(map[string]bool, len(names))
	for _, name := range names {
		hasRow[stem(name)] = false
	}
	t.rows = slices.DeleteFunc(t.rows, func(r row) bool {
		_, listed := hasRow[stem(t.image(r))]
		if listed {
			hasRow[stem(t.image(r))] = true
		}
		return !listed
	})
	maps.DeleteFunc(hasRow, func(_ string, has bool) bool { return has })
	for _, name := range slices.Sorted(maps.Keys(hasRow)) {
		found.add(unknownLabel, "%s of %s has no row in %s", name, filepath.Base(list), filepath.Base(t.file))
	}
	if len(t.rows) == 0 {
		return fmt.Errorf("%s names no image of %s", list, t.file)
	}
	return nil
}

func chestXray14Paths(t table) []string {
	var folders []string
	// If the folder cannot be listed, its images are reported as missing.
	names, _ := visibleNames(t.resolve("."))
	for _, name := range names {
		if chestXray14Folder.MatchString(name) {
			folders = append(folders, t.resolve(name))
		}
	}
	index, images := indexImages(folders...), t.resolve("images")
	if len(index) == 0 {
		images = t.resolve(".")
	}
	return eachRow(t, func(r row) string { return index.find(filepath.Join(images, t.image(r))) })
}

func chestXray14Labels(t table, found findings) (Set, error) {
	columns, err := t.columns("Finding Labels")
	if err != nil {
		return Set{}, err
	}
	findingColumn, patientColumn := columns[0], findColumn(t.header, "Patient ID")
	classOf := classNumbers(chestXray14Classes)
	return Set{Task: bundle.MultiLabel, Classes: slices.Clone(chestXray14Classes), Samples: eachRow(t, func(r row) Sample {
		inName, _, _ := strings.Cut(stem(t.image(r)), "_")
		sample := Sample{Patient: patientID(cmp.Or(r.cell(patientColumn), inName)), Labels: make([]bool, len(classOf))}
		names := nameKey(r.cell(findingColumn))
		if names == "nofinding" {
			return sample
		}
		for name := range strings.SplitSeq(names, "|") {
			class, known := classOf[name]
			if !known {
				t.reject(r, findingColumn, "No Finding or some of the 14 findings joined by |", found)
				break
			}
			sample.Labels[class] = true
		}
		return sample
	})}, nil
}

// classNumbers maps the key of each class's name to its place.
func classNumbers(classes []string) map[string]int {
	numbers := map[string]int{}
	for number, class := range classes {
		numbers[nameKey(class)] = number
	}
	return numbers
}
