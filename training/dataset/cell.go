package dataset

import (
	"math"
	"regexp"
	"strconv"
)

var (
	// Three zeros after the mark are left out: 1,000 may be a thousand.
	presentCell = regexp.MustCompile(`(?i)^(1([.,](00?|0000+))?|true|y|yes|pos|positive|present)$`)
	absentCell  = regexp.MustCompile(`(?i)^(0([.,]0+)?|false|n|no|neg|negative|absent)$`)
	// missingCell is how people, spreadsheets, pandas and R write that there is no value.
	missingCell = regexp.MustCompile(`(?i)^(nan|n/?a|null|-|\?+|#n/a|#.*[!?])?$`)
)

// identifier gives one spelling to the ways in which a spreadsheet writes an id, such as 007, 7 and 7.0.
// It is empty for a missing value.
func identifier(cell string) (id string, numeric bool) {
	if missingCell.MatchString(cell) {
		return "", false
	}
	if number, err := strconv.ParseFloat(cell, 64); err == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		return strconv.FormatFloat(number, 'f', 0, 64), true
	}
	return cell, false
}
