package dataset

import (
	"path/filepath"
	"regexp"
	"strings"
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
