package dataset

import (
	"regexp"
	"slices"
)

// Kermany's OCT set is class folders: {train,test}/{CNV,DME,DRUSEN,NORMAL}/<CLASS>-<patient>-<n>.jpeg, under OCT/
// or OCT2017/. One download has chest_xray/ beside OCT/.
const kermanyOCT = "Kermany OCT"

var (
	kermanyClasses = []string{"CNV", "DME", "DRUSEN", "NORMAL"}
	// kermanyName captures the patient in a lower-case path.
	kermanyName = regexp.MustCompile(`/(?:cnv|dme|drusen|normal)-(\d+)-\d+\.\w+$`)
)

func isKermanyFolder(name string) bool {
	return slices.Contains([]string{"oct", "oct2017"}, nameKey(name))
}
