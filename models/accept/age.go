package accept

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/dataset"
)

const (
	oldest       = 150 // years
	daysInAYear  = 365.25
	dateLayout   = "20060102"
	noBirthUntil = 1900 // anonymisers and emergency admissions write this year, or an earlier one
)

// ageString is the VR AS (PS3.5 6.2), with the zeros and the unit that some devices leave out.
var ageString = regexp.MustCompile(`^(\d{1,3}) *([DWMY]?)$`)

var unitsInAYear = map[string]float64{"D": daysInAYear, "W": daysInAYear / 7, "M": 12, "Y": 1, "": 1}

// age is the patient's age in years at the study.
func age(tags dataset.Set) (years float64, known bool) {
	if match := ageString.FindStringSubmatch(strings.ToUpper(tags.Text(tag.PatientAge))); match != nil {
		count, _ := strconv.ParseFloat(match[1], 64) // digits always parse
		years = count / unitsInAYear[match[2]]
		known = years <= oldest
	}
	// An age of zero is also what devices write when they were given none.
	if known && years > 0 {
		return years, true
	}
	birth, birthErr := date(tags, tag.PatientBirthDate)
	study, studyErr := date(tags, tag.StudyDate)
	if birthErr != nil || studyErr != nil || birth.Year() <= noBirthUntil || study.Before(birth) {
		return 0, known
	}
	return yearsBetween(birth, study), true
}

// yearsBetween is a whole number on each birthday.
func yearsBetween(birth, day time.Time) float64 {
	whole := day.Year() - birth.Year()
	if birth.AddDate(whole, 0, 0).After(day) {
		whole--
	}
	last, next := birth.AddDate(whole, 0, 0), birth.AddDate(whole+1, 0, 0)
	return float64(whole) + float64(day.Sub(last))/float64(next.Sub(last))
}

// date also reads the dots of ACR-NEMA, and the hyphens of ISO 8601.
func date(tags dataset.Set, t tag.Tag) (time.Time, error) {
	return time.Parse(dateLayout, strings.Join(words(tags.Text(t)), ""))
}
