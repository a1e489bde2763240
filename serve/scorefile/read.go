package scorefile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/currimae/currimae/dicomio/landmarks"
)

// StartBytes is how much of a file Holds needs, and the longest header that is looked at.
const StartBytes = 64 << 10

var (
	ourStart = regexp.MustCompile(`^(` + strings.Join(leadingColumns, ",") + `,|\{"path":".*","frame":\w+,"model":".*","version":")`)
	// separatorOfHeader finds what stands beside a fixed column's name.
	separatorOfHeader = regexp.MustCompile(`(?i)\b(?:frame|model|version)"?([,;\t|])`)
)

// Holds reports whether a file starts exactly as one that this package wrote.
func Holds(start []byte) bool { return ourStart.Match(start) }

// Reader reads rows in either format. CSV may have been through a spreadsheet: other separators, decimal commas,
// and columns that were moved or added.
type Reader struct {
	classes []string
	lines   *bufio.Reader
	// table is nil for JSON Lines. columns locates the leading columns, the classes and the error in it.
	table   *csv.Reader
	columns []int
	// hip locates the side, and is -1 where there is none.
	hip    int
	line   int
	offset int64
}

// NewReader reads the header, if there is one, of UTF-8 text that holds scores for the classes.
func NewReader(text io.Reader, classes []string) (*Reader, error) {
	r := &Reader{classes: classes, lines: bufio.NewReaderSize(text, StartBytes)}
	start, err := r.lines.Peek(StartBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(start) == 0 || start[0] == '{' {
		return r, nil
	}
	separator := separatorOfHeader.FindSubmatch(start)
	if separator == nil {
		return nil, errors.New("it is no file of scores: there are no columns frame, model and version")
	}
	r.table = csv.NewReader(r.lines)
	r.table.Comma, r.table.FieldsPerRecord = rune(separator[1][0]), -1
	header, err := r.table.Read()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(leadingColumns, classColumns(classes), []string{"error"}) {
		column := slices.Index(header, name)
		if column < 0 {
			return nil, fmt.Errorf("there is no column %q", name)
		}
		r.columns = append(r.columns, column)
	}
	if r.hip = slices.Index(header, hipColumn); slices.Contains(r.columns, r.hip) { // a class of that name
		r.hip = -1
	}
	r.offset = r.table.InputOffset()
	return r, nil
}

// Offset is how far the text has been read: to the end of the last row, good or bad.
func (r *Reader) Offset() int64 { return r.offset }

// Read returns the next row, or io.EOF.
func (r *Reader) Read() (Row, error) {
	read := r.readObject
	if r.table != nil {
		read = r.readCells
	}
	row, err := read()
	if err == nil && (row.Path == "" || row.Model == "") {
		err = errors.New("there is no path or no model")
	}
	if index := slices.IndexFunc(row.Scores, func(s float32) bool { return !(s >= 0 && s <= 1) }); err == nil && index >= 0 {
		err = fmt.Errorf("the score of %q is not from 0 to 1", r.classes[index])
	}
	if _, located := errors.AsType[*csv.ParseError](err); err != nil && !located && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("line %d: %w", r.line, err)
	}
	row.Path = unescapePath(row.Path)
	return row, err
}

func (r *Reader) readCells() (row Row, err error) {
	var record []string
	for !slices.ContainsFunc(record, func(cell string) bool { return cell != "" }) || r.isHeader(record) {
		record, err = r.table.Read()
		if r.offset = r.table.InputOffset(); err != nil {
			return Row{}, err
		}
	}
	r.line, _ = r.table.FieldPos(0)
	cells := make([]string, len(r.columns))
	for index, column := range r.columns {
		if column >= len(record) && index < len(cells)-1 { // empty cells at the end may have been dropped
			return Row{}, errors.New("the row is cut short")
		} else if column < len(record) {
			cells[index] = record[column]
		}
	}
	row = Row{Path: cells[0], Frame: NoFrame, Model: cells[2], Version: cells[3], Precision: cells[4]}
	if r.hip >= 0 && r.hip < len(record) {
		row.Hip = landmarks.Side(strings.ToLower(strings.TrimSpace(record[r.hip])))
	}
	if cells[1] != "" {
		frame, err := number(cells[1])
		if row.Frame = int(frame); err != nil {
			return Row{}, fmt.Errorf("the frame is %q", cells[1])
		}
	}
	if fault := cells[len(cells)-1]; fault != "" {
		row.Fault.Code, row.Fault.Message, _ = strings.Cut(fault, ": ")
		return row, nil
	}
	row.Scores = make([]float32, len(r.classes))
	for index, class := range r.classes {
		cell := cells[len(leadingColumns)+index]
		if row.Scores[index], err = number(cell); err != nil {
			return Row{}, fmt.Errorf("the score of %q is %q", class, cell)
		}
	}
	return row, nil
}

// isHeader finds the headers within files that were joined.
func (r *Reader) isHeader(record []string) bool {
	return r.columns[1] < len(record) && record[r.columns[1]] == leadingColumns[1]
}

func number(cell string) (float32, error) {
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(cell), ",", ".", 1), 32)
	return float32(value), err
}

func (r *Reader) readObject() (Row, error) {
	var line []byte
	for len(bytes.TrimSpace(line)) == 0 {
		var err error
		if line, err = r.lines.ReadBytes('\n'); err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
			return Row{}, err
		}
		r.line, r.offset = r.line+1, r.offset+int64(len(line))
	}
	var object struct {
		Path      string              `json:"path"`
		Frame     *int                `json:"frame"`
		Model     string              `json:"model"`
		Version   string              `json:"version"`
		Precision string              `json:"precision"`
		Hip       landmarks.Side      `json:"hip"`
		Scores    map[string]*float32 `json:"scores"`
		Fault     Fault               `json:"error"`
	}
	if err := json.Unmarshal(line, &object); err != nil {
		return Row{}, errors.New(err.Error()) // a line cut short is not the end of the file
	}
	row := Row{Path: object.Path, Frame: NoFrame, Model: object.Model, Version: object.Version, Precision: object.Precision, Hip: object.Hip, Fault: object.Fault}
	if object.Frame != nil {
		row.Frame = *object.Frame
	}
	for _, class := range r.classes {
		if score := object.Scores[class]; row.Fault.Code == "" && score == nil {
			return Row{}, fmt.Errorf("there is no score for %q", class)
		} else if row.Fault.Code == "" {
			row.Scores = append(row.Scores, *score)
		}
	}
	return row, nil
}
