package dataset

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/training/parallel"
)

// patientPatterns find the patient in the paths of public data sets, and in names that spell it out.
var patientPatterns = []*regexp.Regexp{
	kermanyName,
	regexp.MustCompile(`/((?:normal2-)?im-\d+)-[^/]*\.jpeg$`),                      // Kermany chest, normal
	regexp.MustCompile(`/(\d{8})_\d{3}\.\w+$`),                                     // ChestX-ray14
	regexp.MustCompile(`/((?:person|patient|subject|sub)[-_]?\d+)[^/]*$`),          // Kermany chest, pneumonia
	regexp.MustCompile(`/((?:patient|subject|sub)[-_]?\d+)/(?:[^/]*/){0,2}[^/]*$`), // CheXpert, BIDS
}

// untaggedEndings spare reading a whole data set in search of DICOM tags that it does not have.
var untaggedEndings = []string{".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}

func patientInName(path string) string {
	path = strings.ToLower(filepath.ToSlash(path))
	for _, pattern := range patientPatterns {
		if match := pattern.FindStringSubmatch(path); match != nil {
			return match[1]
		}
	}
	return ""
}

// findPatients gives each sample that no label file has given a patient the one in its DICOM tags, or else
// in its path below the data's folder.
func findPatients(ctx context.Context, root string, sets ...Set) error {
	var samples []*Sample
	for _, set := range sets {
		for i, sample := range set.Samples {
			untagged := set.Layout == pediCXR.name || slices.Contains(untaggedEndings, strings.ToLower(filepath.Ext(sample.Path)))
			if sample.Patient == "" && !untagged {
				samples = append(samples, &set.Samples[i])
			}
		}
	}
	ids, readable := make([]string, len(samples)), make([]bool, len(samples))
	err := parallel.Each(ctx, len(samples), func(_ context.Context, i int) error {
		// A file that cannot be read is reported when it is decoded.
		if file, err := dicomio.ReadFile(samples[i].Path); err == nil {
			ids[i], readable[i] = file.PatientID(), true
		}
		return nil
	})
	distinct := map[string]bool{}
	for i, id := range ids {
		if readable[i] {
			distinct[id] = true
		}
	}
	// One id on every file is an anonymiser's placeholder.
	if len(distinct) > 1 {
		for i, sample := range samples {
			sample.Patient = ids[i]
		}
	}
	for _, set := range sets {
		namePatients(root, set)
	}
	return err
}

// namePatients gives each sample that has no patient the one in its path below root, if any.
func namePatients(root string, set Set) {
	for i, sample := range set.Samples {
		if sample.Patient == "" {
			set.Samples[i].Patient = patientInName(strings.TrimPrefix(sample.Path, root))
		}
	}
}
