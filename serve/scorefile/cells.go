package scorefile

import (
	"regexp"
	"slices"
	"strings"
)

// hipColumn follows the leading columns, for a bundle that needs landmarks.
const hipColumn = "hip"

const month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`

var (
	leadingColumns  = []string{"path", "frame", "model", "version", "precision"}
	trailingColumns = []string{"positive", "error"}

	// What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
	formula     = regexp.MustCompile(`^[-+=@\s']`)
	converted   = regexp.MustCompile(`(?i)^([.($]?\d[-+\d\s.,:/e%)]*|true|false|\d+[-/ ]?` + month + `[-/ \d]*|` + month + `[-/ ]?\d+)$`)
	plainNumber = regexp.MustCompile(`^[-+]?\d+(\.\d+)?$`)
)

func among(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// classColumns puts "score_" before a class that would pass for a fixed column or a formula, until it is unique.
func classColumns(classes []string) []string {
	fixed := slices.Concat(leadingColumns, trailingColumns)
	columns := slices.Clone(classes)
	for index, name := range columns {
		if among(fixed, name) || formula.MatchString(name) {
			for among(columns, name) {
				name = "score_" + name
			}
			columns[index] = name
		}
	}
	return columns
}

func pathCell(path string) string {
	if formula.MatchString(path) || converted.MatchString(path) {
		path = "./" + path // text to a spreadsheet, and the same file to a program
	}
	return EscapePath(path)
}

// tagCell leaves numbers as they are, since other tables are joined on them.
func tagCell(value string) string {
	if formula.MatchString(value) && !plainNumber.MatchString(value) {
		return "'" + value
	}
	return value
}

// positiveCell parts classes with semicolons, and quotes those that need it as CSV does.
func positiveCell(classes []string) string {
	cells := make([]string, len(classes))
	for index, class := range classes {
		if strings.ContainsAny(class, `;"`) || formula.MatchString(class) {
			class = `"` + strings.ReplaceAll(class, `"`, `""`) + `"`
		}
		cells[index] = class
	}
	return strings.Join(cells, ";")
}
