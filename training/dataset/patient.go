package dataset

import (
	"context"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/currimae/currimae/dicomio"
)

// patientPatterns find the patient in the paths of public data sets, and in names that spell it out.
var patientPatterns = []*regexp.Regexp{
	regexp.MustCompile(`/(?:cnv|dme|drusen|normal)-(\d+)-\d+\.\w+$`),               // Kermany OCT
	regexp.MustCompile(`/((?:normal2-)?im-\d+)-[^/]*$`),                            // Kermany chest, normal
	regexp.MustCompile(`/(\d{8})_\d{3}\.\w+$`),                                     // ChestX-ray14
	regexp.MustCompile(`/((?:person|patient|subject|sub)[-_]?\d+)[^/]*$`),          // Kermany chest, pneumonia
	regexp.MustCompile(`/((?:patient|subject|sub)[-_]?\d+)/(?:[^/]*/){0,2}[^/]*$`), // CheXpert, BIDS
}

func patientInName(path string) string {
	path = strings.ToLower(filepath.ToSlash(path))
	for _, pattern := range patientPatterns {
		if match := pattern.FindStringSubmatch(path); match != nil {
			return match[1]
		}
	}
	return ""
}

// missingCell matches how spreadsheets, pandas and R write a cell with no value.
var missingCell = regexp.MustCompile(`^(nan|n/?a|null|none|-|#n/a|#.*[!?])$`)

// patientInCell gives one id to the ways in which a spreadsheet writes it, such as 007, 7 and 7.0.
func patientInCell(cell string) string {
	cell = strings.ToLower(cell)
	if missingCell.MatchString(cell) {
		return ""
	}
	if number, err := strconv.ParseFloat(cell, 64); err == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		return strconv.FormatFloat(number, 'f', 0, 64)
	}
	return cell
}

// patientsFromTags gives the samples that have no patient yet the one that their DICOM file names.
func patientsFromTags(ctx context.Context, sets ...Set) error {
	var samples []*Sample
	for _, set := range sets {
		for i := range set.Samples {
			if set.Samples[i].Patient == "" {
				samples = append(samples, &set.Samples[i])
			}
		}
	}
	ids := make([]string, len(samples))
	err := forEach(ctx, len(samples), func(_ context.Context, i int) error {
		// A file that cannot be read is reported when it is decoded.
		if file, err := dicomio.ReadFile(samples[i].Path); err == nil {
			ids[i] = file.PatientID()
		}
		return nil
	})
	// One id on every file is an anonymiser's placeholder.
	if slices.ContainsFunc(ids, func(id string) bool { return id != ids[0] }) {
		for i, id := range ids {
			samples[i].Patient = id
		}
	}
	return err
}
