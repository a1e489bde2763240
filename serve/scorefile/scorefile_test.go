package scorefile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/oracle"
)

var (
	classes  = []string{"error", "=b"}
	oddPaths = []string{"a b,c;d.png", "two\nlines.png", "cr\r\n.png", "caf\xe9.png", "café.png", `"quoted".png`, `back\slash`, "1e5.png", "IM01"}
)

func row(path string, frame int, scores ...float32) Row {
	return Row{Path: path, Frame: frame, Model: "ge2", Version: "0a1b2c3d", Precision: "fp32", Scores: scores}
}

func oddRows() (rows []Row) {
	for frame, path := range oddPaths {
		rows = append(rows, row(path, frame, 1e-45, 1/float32(frame+1)))
	}
	failed := row("bad.dcm", NoFrame)
	failed.Fault = Fault{"truncated", `it ends: "here"`}
	return append(rows, failed)
}

func file(format Format, rows []Row) []byte {
	layout := Layout{Format: format, Classes: classes, Tags: []string{"PatientID"}}
	return append(layout.Header(), layout.Text(rows)...)
}

func readAll(text []byte) (rows []Row, err error) {
	reader, err := NewReader(bytes.NewReader(text), classes)
	for err == nil {
		var row Row
		if row, err = reader.Read(); err == nil {
			rows = append(rows, row)
		} else if errors.Is(err, io.EOF) {
			return rows, nil
		}
	}
	return rows, err
}

func TestRowsReadBackExactlyAlsoFromJoinedFiles(t *testing.T) {
	for _, format := range []Format{CSV, JSONLines} {
		text := file(format, oddRows())
		require.True(t, Holds(text))
		rows, err := readAll(append(text, text...))
		require.NoError(t, err)
		require.Equal(t, append(oddRows(), oddRows()...), rows)
	}
	require.False(t, Holds([]byte(`{"path":"a.png","label":1}`)))
}

func TestPandasReadsBothFormats(t *testing.T) {
	var answer [][][]byte
	oracle.Python(t, "testdata/paths.py", [][]byte{file(CSV, oddRows()), file(JSONLines, oddRows())}, &answer)
	require.Len(t, answer, 2)
	for _, paths := range answer {
		for index, path := range oddPaths {
			require.Equal(t, path, string(paths[index]))
		}
	}
}

func TestNamesAndTagsStayText(t *testing.T) {
	for _, path := range []string{"=1+1.png", "@a", "-a", " a", "'a", "007", "1/2", "1.2.3", "TRUE", "Jan-5", "5 March", "(5)"} {
		require.Equal(t, "./"+path, pathCell(path))
	}
	for value, want := range map[string]string{"=cmd()": "'=cmd()", "+1+1": "'+1+1", "\t=1": "'\t=1", "'a": "''a", "-12.5": "-12.5", "007": "007"} {
		require.Equal(t, want, tagCell(value))
	}
}

func TestReadsWhatASpreadsheetSaved(t *testing.T) {
	rows, err := readAll([]byte(strings.Join([]string{
		`note;"model";path;frame;version;precision;score_=b;score_error;positive;error`,
		`hm;ge2;a,b.png;0;0a1b2c3d;fp32;1,5E-05;0,25;;`, `;;;;;;;;;`, `;ge2;c.png;1,0;0a1b2c3d;fp32;1;0`,
	}, "\r\n")))
	require.NoError(t, err)
	require.Equal(t, []Row{row("a,b.png", 0, 0.25, 1.5e-5), row("c.png", 1, 0, 1)}, rows)
}

func TestBadRowsAreNamed(t *testing.T) {
	header := string(file(CSV, nil))
	for text, cause := range map[string]string{
		"path,a,b\nx,1,0\n":                            "no file of scores",
		"path,frame,model,version,precision,a,error\n": `no column "score_error"`,
		header + "a,0,ge2,v,fp32,0.5,,,,\n":            `line 2: the score of "=b" is ""`,
		header + "a,0,ge2,v,fp32,50,NaN,,,\n":          `line 2: the score of "error" is not from 0 to 1`,
		header + "a,0,ge2,v,fp32,0.5":                  "line 2: the row is cut short",
		`{"path":"a","model":"m","scores":{"=b":1}}`:   `line 1: there is no score for "error"`,
		`{"path":"a","mod`:                             "line 1",
	} {
		_, err := readAll([]byte(text))
		require.ErrorContains(t, err, cause)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(file(CSV, oddRows()))
	f.Add(file(JSONLines, oddRows()))
	f.Fuzz(func(t *testing.T, text []byte) {
		rows, _ := readAll(text)
		for _, row := range rows {
			require.True(t, len(row.Scores) == len(classes) || row.Scores == nil)
		}
	})
}
