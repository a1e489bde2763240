package batch

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/currimae/currimae/serve/engine"
)

var (
	leadingColumns  = []string{"path", "frame", "model", "version", "precision"}
	trailingColumns = []string{"positive", "error"}

	// What a spreadsheet would run as a formula, or turn into a number or a date.
	formula = regexp.MustCompile(`^[-+=@\s]`)
	numeric = regexp.MustCompile(`^\.?\d[-+\d\s.,:/eE%]*$`)
)

// table writes results as CSV. It hands its destination whole files' rows only, so that a killed run does not
// end in a score cut short.
type table struct {
	destination io.Writer
	models      []*engine.Model
	rows        [][]string
}

func newTable(destination io.Writer, models []*engine.Model) *table {
	header := slices.Concat(leadingColumns, classColumns(models[0].Bundle.Classes), trailingColumns)
	return &table{destination: destination, models: models, rows: [][]string{header}}
}

// classColumns puts "score_" before a class that would pass for a fixed column or a formula, until it is unique.
func classColumns(classes []string) []string {
	fixed := slices.Concat(leadingColumns, trailingColumns)
	among := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	}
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

func (t *table) addResults(path string, results []engine.Result) {
	for _, result := range results {
		row := rowStart(path, strconv.Itoa(result.Frame), result.Model)
		for _, score := range result.Scores {
			row = append(row, strconv.FormatFloat(float64(score), 'g', -1, 32))
		}
		t.rows = append(t.rows, append(row, positiveCell(result.Model.Positive(result.Scores)), ""))
	}
}

// addFailure adds a row for each model, so that filtering by model loses no file.
func (t *table) addFailure(path string, err error) {
	code, message := engine.Explain(err)
	for _, model := range t.models {
		noScores := make([]string, len(model.Bundle.Classes))
		t.rows = append(t.rows, slices.Concat(rowStart(path, "", model), noScores, []string{"", code + ": " + message}))
	}
}

func rowStart(path, frame string, model *engine.Model) []string {
	if formula.MatchString(path) || numeric.MatchString(path) {
		path = "./" + path // text to a spreadsheet, and the same file to a program
	}
	return []string{path, frame, model.Name, model.Bundle.Version(), string(model.Precision)}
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

func (t *table) flush() error {
	var text strings.Builder
	if err := csv.NewWriter(&text).WriteAll(t.rows); err != nil {
		return err
	}
	t.rows = t.rows[:0]
	_, err := io.WriteString(t.destination, text.String())
	return err
}
