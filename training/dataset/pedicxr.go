package dataset

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/bundle"
)

// pediCXR (VinDr-PCXR) has image_labels_train.csv and image_labels_test.csv, with a 0/1 column for each of 15
// diagnoses, beside train/ and test/, which hold <image_id>.dicom. It has no patient ids.
var pediCXR = layout{name: "PediCXR", marks: []string{"image_id", "Brocho-pneumonia"}, paths: pediCXRPaths, labels: pediCXRLabels}

// pediCXRClasses are the paper's six labels. Each is present if any of its columns is, which are spelt as published.
var pediCXRClasses = []struct {
	name    string
	columns []string
}{
	{"No finding", []string{"No finding"}},
	{"Bronchitis", []string{"Bronchitis"}},
	{"Broncho-pneumonia", []string{"Brocho-pneumonia"}},
	{"Bronchiolitis", []string{"Bronchiolitis"}},
	{"Pneumonia", []string{"Pneumonia"}},
	{"Other diseases", []string{
		"Other disease", "Situs inversus", "Pleuro-pneumonia", "Diagphramatic hernia", "Tuberculosis",
		"Congenital emphysema", "CPAM", "Hyaline membrane disease", "Mediastinal tumor", "Lung tumor",
	}},
}

func pediCXRPaths(t table) []string {
	folders := []string{t.resolve("train"), t.resolve("test")}
	if strings.Contains(strings.ToLower(filepath.Base(t.file)), "test") {
		slices.Reverse(folders)
	}
	index := indexImages(folders...)
	return eachRow(t, func(r row) string {
		return index.find(filepath.Join(folders[0], stem(t.image(r))+".dicom"))
	})
}

func pediCXRLabels(t table, found findings) (Set, error) {
	set := Set{Task: bundle.MultiLabel, Samples: make([]Sample, len(t.rows))}
	for _, class := range pediCXRClasses {
		columns, err := t.columns(class.columns...)
		if err != nil {
			return Set{}, err
		}
		set.Classes = append(set.Classes, class.name)
		for i, r := range t.rows {
			present := false
			for _, column := range columns {
				present = t.flag(r, column, found) || present
			}
			set.Samples[i].Labels = append(set.Samples[i].Labels, present)
		}
	}
	return set, nil
}
