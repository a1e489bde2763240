// Package scorefile writes and reads files of scores, as CSV or as JSON Lines.
package scorefile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/serve/engine"
)

// NoFrame is the frame of a row that stands for a whole file.
const NoFrame = -1

// Row is one model's scores for one frame or hip, or the reason why there are none.
type Row struct {
	Path                      string
	Frame                     int
	Model, Version, Precision string
	// Hip is empty unless the bundle needs landmarks, and for a file that failed whole.
	Hip landmarks.Side
	// Scores are in the order of the classes, and nil if there is a Fault.
	Scores []float32
	// Positive and Tags are written, but not read.
	Positive, Tags []string
	Fault          Fault
}

// Fault is an error as the engine explains it. The zero value is none.
type Fault struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// FaultOf explains an error of the engine.
func FaultOf(err error) (fault Fault) {
	if err != nil {
		fault.Code, fault.Message = engine.Explain(err)
	}
	return fault
}

func (f Fault) String() string {
	if f.Message == "" {
		return f.Code
	}
	return f.Code + ": " + f.Message
}

// Scored makes the rows of a file's results.
func Scored(path string, results []engine.Result) []Row {
	rows := make([]Row, len(results))
	for index, result := range results {
		row := newRow(path, result.Frame, result.Model)
		row.Hip = result.Hip
		if row.Scores = result.Scores; row.Scores != nil {
			row.Positive = result.Model.Positive(result.Scores)
		} else {
			row.Fault = FaultOf(result.Declined)
		}
		rows[index] = row
	}
	return rows
}

// Failed makes a row for each model, so that filtering by model loses no file.
func Failed(path string, models []*engine.Model, fault Fault) []Row {
	rows := make([]Row, len(models))
	for index, model := range models {
		rows[index] = newRow(path, NoFrame, model)
		rows[index].Fault = fault
	}
	return rows
}

func newRow(path string, frame int, model *engine.Model) Row {
	return Row{Path: path, Frame: frame, Model: model.Name, Version: model.Bundle.Version(), Precision: string(model.Precision)}
}

// Format is the kind of text in a file of scores.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
)

// FormatFor returns the chosen format or, with no choice, the one that a file's name suggests.
func FormatFor(path string, chosen Format) (Format, error) {
	switch ending := strings.ToLower(filepath.Ext(path)); {
	case chosen == CSV, chosen == JSONLines:
		return chosen, nil
	case chosen != "":
		return "", fmt.Errorf("the format must be %s or %s, not %q", CSV, JSONLines, chosen)
	case ending == ".jsonl", ending == ".ndjson", ending == ".json":
		return JSONLines, nil
	case slices.Contains([]string{".xlsx", ".xls", ".ods", ".tsv", ".parquet", ".gz", ".zip"}, ending):
		return "", fmt.Errorf("scores are not written as %s: name a .csv or .jsonl file", ending)
	}
	return CSV, nil
}

// EscapePath writes a path that text cannot carry as a C string, quotes included. JSON holds only UTF-8,
// and readers of CSV drop carriage returns.
func EscapePath(path string) string {
	if utf8.ValidString(path) && !strings.Contains(path, "\r") && !strings.HasPrefix(path, `"`) {
		return path
	}
	escaped := []byte{'"'}
	for _, b := range []byte(path) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			escaped = fmt.Appendf(escaped, `\%03o`, b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped) + `"`
}

func unescapePath(text string) string {
	if path, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return path
	}
	return text
}
