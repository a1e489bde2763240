package dataset

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var (
	// Three zeros after the mark are left out: 1,000 may be a thousand.
	presentCell = regexp.MustCompile(`(?i)^(\+?1([.,](00?|0000+))?|1([.,]0+)?e\+?0+|true|wahr|vrai|verdadero|vero|y|yes|pos|positive|present)$`)
	absentCell  = regexp.MustCompile(`(?i)^(0([.,]0+)?(e[-+]?\d+)?|false|falsch|faux|falso|n|no|neg|negative|absent)$`)
	// missingCell is how people, spreadsheets, pandas and R write that there is no value.
	missingCell = regexp.MustCompile(`(?i)^(nan|<?n/?a>?|null|-|\?+|#n/a|#.*[!?])?$`)
	// wholeWithComma is 7,0 or 7,00.
	wholeWithComma = regexp.MustCompile(`^(\d+),00?$`)
)

// flag reads a cell that says whether a label is present.
func flag(cell string) (present, valid bool) {
	switch cell {
	case "1", "1.0":
		return true, true
	case "0", "0.0":
		return false, true
	}
	present = presentCell.MatchString(cell)
	return present, present || absentCell.MatchString(cell)
}

// identifier gives one spelling to the ways in which a spreadsheet writes an id, such as 007, 7, 7.0 and 7,0.
// It is empty for a missing value.
func identifier(cell string) (id string, numeric bool) {
	if missingCell.MatchString(cell) {
		return "", false
	}
	number, err := strconv.ParseFloat(wholeWithComma.ReplaceAllString(cell, "$1"), 64)
	if err == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		return strconv.FormatFloat(number, 'f', 0, 64), true
	}
	return cell, false
}

// nameKey is the same for `Patient ID`, `patient_id` and `PatientID`, and for `Broncho-pneumonia` and
// `broncho pneumonia`. A hyphen, a full stop or a slash is dropped only between letters, as HER2- is not HER2.
func nameKey(name string) string {
	runes := []rune(strings.ToLower(norm.NFKC.String(name)))
	var key []rune
	for i, r := range runes {
		joins := strings.ContainsRune("-./", r) && i > 0 && i < len(runes)-1 && unicode.IsLetter(runes[i-1]) && unicode.IsLetter(runes[i+1])
		if !joins && r != '_' && !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) {
			key = append(key, r)
		}
	}
	return string(key)
}

// trim drops spaces and invisible marks, such as the byte order mark of a file that was appended to another.
func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) })
}
