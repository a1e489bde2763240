package dataset

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/bundle"
)

// octdl has OCTDL_labels.csv beside OCTDL/<disease>/<file_name>.jpg, and no official split. An older label file
// has row numbers, the ending in file_name, and no patient_id.
var octdl = layout{name: "OCTDL", marks: []string{"file_name", "disease", "subcategory"}, paths: octdlPaths, labels: octdlLabels}

// octdlTestShare of the images are held out for testing, as in the paper.
const octdlTestShare = 0.2

var (
	octdlClasses = []string{"AMD", "DME", "ERM", "NO", "RAO", "RVO", "VID"}
	// octdlName is <disease>_<patient>_<number>.
	octdlName = regexp.MustCompile(`^[A-Za-z]+_(\d+)_\d+$`)
)

func octdlPaths(t table) []string {
	folders := []string{t.resolve("OCTDL")}
	for _, class := range octdlClasses {
		folders = append(folders, t.resolve(class))
	}
	index, disease := indexImages(folders...), findColumn(t.header, "disease")
	return eachRow(t, func(r row) string {
		name := filepath.Base(t.image(r))
		return index.find(filepath.Join(folders[0], strings.ToUpper(r.cell(disease)), stem(name)+cmp.Or(filepath.Ext(name), ".jpg")))
	})
}

func octdlLabels(t table, found findings) (Set, error) {
	columns, err := t.columns("disease")
	if err != nil {
		return Set{}, err
	}
	disease, patientColumn, classOf := columns[0], findColumn(t.header, "patient_id"), classNumbers(octdlClasses)
	return Set{Task: bundle.MultiClass, Classes: slices.Clone(octdlClasses), Samples: eachRow(t, func(r row) Sample {
		class, known := classOf[nameKey(r.cell(disease))]
		if !known {
			t.reject(r, disease, "one of "+strings.Join(octdlClasses, " "), found)
		}
		sample := Sample{Patient: patientID(r.cell(patientColumn)), Labels: oneHot(class, len(classOf))}
		if match := octdlName.FindStringSubmatch(stem(t.image(r))); match != nil && sample.Patient == "" {
			sample.Patient = patientID(match[1])
		}
		return sample
	})}, nil
}
