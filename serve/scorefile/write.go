package scorefile

import (
	"bytes"
	"encoding/csv"
	"encoding/json/jsontext"
	"slices"
	"strconv"
	"strings"
)

// Layout is what all rows of a file share.
type Layout struct {
	Format Format
	// Tags names the DICOM tags that follow each row's error.
	Classes, Tags []string
	// Hips adds the side of each row.
	Hips bool
}

// ifHips is a cell that only files of hips have.
func (l Layout) ifHips(cell string) []string {
	if l.Hips {
		return []string{cell}
	}
	return nil
}

// Header is the text before the first row.
func (l Layout) Header() []byte {
	if l.Format == JSONLines {
		return nil
	}
	columns := slices.Concat(leadingColumns, l.ifHips(hipColumn), classColumns(l.Classes), trailingColumns)
	for _, name := range l.Tags {
		for among(columns, name) {
			name = "tag_" + name
		}
		columns = append(columns, name)
	}
	return csvText(columns)
}

// Text encodes rows, each with its line's end.
func (l Layout) Text(rows []Row) (text []byte) {
	var records [][]string
	for _, row := range rows {
		if l.Format == JSONLines {
			text = append(append(text, l.object(row)...), '\n')
		} else {
			records = append(records, l.cells(row))
		}
	}
	return append(text, csvText(records...)...)
}

func csvText(records ...[]string) []byte {
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(records) // a buffer takes all
	return text.Bytes()
}

// scoreText is the shortest that reads back exactly.
func scoreText(score float32) string { return strconv.FormatFloat(float64(score), 'g', -1, 32) }

func (l Layout) cells(row Row) []string {
	frame, scores, tags := "", make([]string, len(l.Classes)), make([]string, len(l.Tags))
	if row.Frame != NoFrame {
		frame = strconv.Itoa(row.Frame)
	}
	for index, score := range row.Scores {
		scores[index] = scoreText(score)
	}
	for index, value := range row.Tags {
		tags[index] = tagCell(value)
	}
	return slices.Concat([]string{pathCell(row.Path), frame, row.Model, row.Version, row.Precision},
		l.ifHips(string(row.Hip)), scores, []string{positiveCell(row.Positive), row.Fault.String()}, tags)
}

// object keeps the order of the classes and tags, which a map would lose.
func (l Layout) object(row Row) string {
	frame, hip, scores, positive, fault := "null", "null", "null", "null", "null"
	if row.Hip != "" {
		hip = quote(string(row.Hip))
	}
	if row.Frame != NoFrame {
		frame = strconv.Itoa(row.Frame)
	}
	if row.Scores != nil {
		scores = members(l.Classes, each(row.Scores, scoreText)...)
		positive = "[" + strings.Join(each(row.Positive, quote), ",") + "]"
	} else {
		fault = members([]string{"code", "message"}, quote(row.Fault.Code), quote(row.Fault.Message))
	}
	values := slices.Concat([]string{quote(EscapePath(row.Path)), frame, quote(row.Model), quote(row.Version), quote(row.Precision)},
		l.ifHips(hip), []string{scores, positive, fault})
	if len(l.Tags) > 0 {
		tags := make([]string, len(l.Tags))
		copy(tags, row.Tags)
		values = append(values, members(l.Tags, each(tags, quote)...))
	}
	return members(slices.Concat(leadingColumns, l.ifHips(hipColumn), []string{"scores"}, trailingColumns, []string{"tags"}), values...)
}

func members(names []string, values ...string) string {
	for index, value := range values {
		values[index] = quote(names[index]) + ":" + value
	}
	return "{" + strings.Join(values, ",") + "}"
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // its only complaint is of bytes that it has replaced
	return string(quoted)
}

func each[T any](values []T, text func(T) string) []string {
	texts := make([]string, len(values))
	for index, value := range values {
		texts[index] = text(value)
	}
	return texts
}
