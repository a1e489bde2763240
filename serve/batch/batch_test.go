package batch_test

import (
	"bytes"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/batch"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/servetest"
)

const picture = servetest.Picture(1)

const earlierResults = "path,frame,model,version,precision,old,positive,error\n"

// newJob moves to a folder that holds files, and scores it into out.csv there.
func newJob(t *testing.T, spec servetest.Spec, files map[string][]byte) batch.Job {
	job := batch.Job{Engine: spec.Write(t), Paths: []string{"."}, Out: "out.csv", Progress: io.Discard}
	t.Chdir(t.TempDir())
	for path, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, content, 0o600))
	}
	return job
}

func output(t *testing.T) string {
	text, err := os.ReadFile("out.csv")
	require.NoError(t, err)
	return string(text)
}

func rows(t *testing.T) [][]string {
	read, err := csv.NewReader(strings.NewReader(output(t))).ReadAll()
	require.NoError(t, err)
	return read
}

func TestScoresEveryFrameAndModelInOrder(t *testing.T) {
	spec := servetest.Spec{}
	job := newJob(t, spec, map[string][]byte{
		"b/two, frames.dcm": servetest.DICOM(t, 2, 3), "a.png": picture.PNG(t),
		".hidden.png": nil, ".git/config": nil,
	})
	require.NoError(t, os.Symlink("..", "b/loop"))
	job.Engine.Models = []string{"ge3", "soup"}
	var progress bytes.Buffer
	job.Progress = &progress
	require.NoError(t, batch.Run(t.Context(), job))
	assert.Contains(t, progress.String(), "2/2")

	scorer, table := servetest.Open(t, job.Engine), rows(t)
	assert.Equal(t, strings.Split("path,frame,model,version,precision,viral,bacterial,other,positive,error", ","), table[0])
	require.Len(t, table, 7)
	for index, row := range table[1:] {
		frame, model := index/2, scorer.Models()[index%2]
		path := []string{"a.png", "b/two, frames.dcm", "b/two, frames.dcm"}[frame]
		assert.Equal(t, []string{path, []string{"0", "0", "1"}[frame], model.Name, model.Bundle.Version(), "fp32"}, row[:5])
		var scores []float32
		for _, cell := range row[5:8] {
			score, err := strconv.ParseFloat(cell, 32)
			require.NoError(t, err)
			scores = append(scores, float32(score))
		}
		results, err := scorer.ScorePath(t.Context(), servetest.For(model), path)
		require.NoError(t, err)
		assert.Equal(t, results[max(0, frame-1)].Scores, scores, "the text must read back exactly")
		assert.InDeltaSlice(t, spec.Expected(model.Name, servetest.Picture(frame+1)), scores, 1e-5)
		assert.Equal(t, []string{strings.Join(model.Positive(scores), ";"), ""}, row[8:])
	}
}

func TestFailedFilesGetRowsAndFailTheRun(t *testing.T) {
	job := newJob(t, servetest.Spec{Flaw: servetest.NaNForBlack}, map[string][]byte{
		"a.jpg": []byte("not an image"), "b.dcm": servetest.DICOM(t, 1, servetest.Black), "e.png": picture.PNG(t),
	})
	require.NoError(t, os.Symlink("nowhere", "c.png"))
	require.NoError(t, syscall.Mkfifo("d.png", 0o600))
	job.Paths = []string{"a.jpg", "b.dcm", "c*", "d.png", "."}
	require.ErrorContains(t, batch.Run(t.Context(), job), "4 of 5 files")
	table := rows(t)
	require.Len(t, table, 6)
	for index, code := range []string{"unknown_format", "bad_scores", "unreadable", "unreadable"} {
		assert.Equal(t, []string{"", "", "", ""}, table[index+1][5:9])
		assert.Regexp(t, "^"+code+": .", table[index+1][9])
	}
	assert.NotEmpty(t, table[5][5])
}

func TestNamesStayTextAndColumnsStayUnique(t *testing.T) {
	file := picture.PNG(t)
	job := newJob(t, servetest.Spec{
		Classes: []string{"positive", "score_positive", "Error", "=1+1", "a;b"},
		Edit: func(m *bundle.Manifest) {
			m.Thresholds = map[string]float32{"positive": 1, "score_positive": 1, "Error": 1, "=1+1": 0, "a;b": 0}
		},
	}, map[string][]byte{"007": file, "1/2": file, "1e5.png": file, "=SUM(A1).png": file})
	require.NoError(t, batch.Run(t.Context(), job))
	table := rows(t)
	assert.Equal(t, []string{"score_score_positive", "score_positive", "score_Error", "score_=1+1", "a;b", "positive", "error"}, table[0][5:])
	assert.Equal(t, `"=1+1";"a;b"`, table[1][10])
	for index, path := range []string{"./007", "./1/2", "1e5.png", "./=SUM(A1).png"} {
		assert.Equal(t, path, table[index+1][0])
	}
}

func TestFailingAtStartLeavesTheOutputAlone(t *testing.T) {
	sound := newJob(t, servetest.Spec{}, map[string][]byte{"out.csv": []byte(earlierResults), "a.png": picture.PNG(t), "b.png": picture.PNG(t), "empty/.keep": nil})
	for cause, spoil := range map[string]func(*batch.Job){
		"no such file":       func(j *batch.Job) { j.Paths = []string{".", "typo"} },
		"no files":           func(j *batch.Job) { j.Paths = []string{"empty"} },
		"not a bundle":       func(j *batch.Job) { j.Engine.Bundles = []engine.Source{{Dir: "empty"}} },
		"no such model":      func(j *batch.Job) { j.Engine.Models = []string{"ge4"} },
		"no earlier results": func(j *batch.Job) { j.Paths, j.Out, j.Overwrite = []string{"b.png"}, "b.png", true },
		"no file matches":    func(j *batch.Job) { j.Paths = []string{"*.dcm"} },
	} {
		job := sound
		spoil(&job)
		assert.ErrorContains(t, batch.Run(t.Context(), job), cause)
		assert.Equal(t, earlierResults, output(t))
	}
}
