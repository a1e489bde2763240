package batch_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/batch"
	"github.com/currimae/currimae/serve/scorefile"
	"github.com/currimae/currimae/serve/servetest"
)

// runCounting returns how many results the engine made.
func runCounting(t *testing.T, job batch.Job) (int, error) {
	gate := servetest.NewGate()
	gate.Open()
	job.Engine.Observer = gate
	err := batch.Run(t.Context(), job)
	return int(gate.Results.Load()), err
}

// fresh is what a run writes that has nothing to resume.
func fresh(t *testing.T, job batch.Job) string {
	var text bytes.Buffer
	job.Out, job.Stdout = "-", &text
	_ = batch.Run(t.Context(), job) // failed files are in the text
	return text.String()
}

func write(t *testing.T, path string, content []byte) {
	require.NoError(t, os.WriteFile(path, content, 0o600))
}

func TestResumesFromAnyTornEnd(t *testing.T) {
	for _, format := range []scorefile.Format{scorefile.CSV, scorefile.JSONLines} {
		job := newJob(t, servetest.Spec{}, map[string][]byte{
			"a.png": picture.PNG(t), "b\n\"caf\xe9.png": picture.PNG(t), "c,\nc.dcm": servetest.DICOM(t, 2, 3), "d.png": nil,
		})
		job.Format, job.Engine.Models = format, []string{"soup", "m2"}
		want := fresh(t, job)
		require.ErrorContains(t, batch.Run(t.Context(), job), "1 of 4")
		record, err := os.ReadFile(".out.csv.resume")
		require.NoError(t, err)
		for length := range len(want) + 1 {
			atLineEnd := strings.Contains(want[max(length-1, 0):min(length+1, len(want))], "\n")
			if length%97 != 0 && !atLineEnd {
				continue
			}
			write(t, "out.csv", []byte(want[:length]))
			write(t, ".out.csv.resume", record[:len(record)-length%3*20])
			made, err := runCounting(t, job)
			require.ErrorContains(t, err, "1 of 4", length)
			require.Equal(t, want, output(t), length)
			if length > strings.Index(want, "c.dcm") {
				require.LessOrEqual(t, made, 4, "the first two files were kept")
			}
		}
	}
}

func TestResumeFollowsChangedFiles(t *testing.T) {
	job := newJob(t, servetest.Spec{}, map[string][]byte{"b.png": picture.PNG(t), "d.png": picture.PNG(t), "e.png": nil, "f.png": picture.PNG(t)})
	require.NoError(t, os.Symlink(".unplugged", "c.png"))
	step := func(wantMade int) {
		t.Helper()
		made, err := runCounting(t, job)
		require.ErrorContains(t, err, "could not be scored")
		require.Equal(t, fresh(t, job), output(t))
		require.Equal(t, wantMade, made)
	}
	step(3)
	step(0)
	write(t, ".unplugged", picture.PNG(t))
	step(1)
	write(t, "a.png", picture.PNG(t))
	step(1)
	write(t, "d.png", servetest.Picture(2).PNG(t))
	require.NoError(t, os.Chtimes("d.png", time.Time{}, time.Unix(1, 0)))
	step(1)
	write(t, "out.csv", []byte(strings.Replace(output(t), ",fp32,0.", ",fp32,0.0", 1)))
	step(1)
	require.NoFileExists(t, "out.csv.removed.log")

	before := rows(t)
	require.NoError(t, os.Remove("b.png"))
	require.NoError(t, os.Remove(".unplugged"))
	step(0)
	aside, err := os.ReadFile("out.csv.removed.log")
	require.NoError(t, err)
	require.Equal(t, fmt.Sprintln(strings.Join(before[0], ","))+fmt.Sprintln(strings.Join(before[2], ","))+fmt.Sprintln(strings.Join(before[3], ",")), string(aside))
	require.NoError(t, os.Remove(".out.csv.resume"))
	step(3)
}

func TestNeverMixesOrDestroysResults(t *testing.T) {
	first := newJob(t, servetest.Spec{}, map[string][]byte{"in/a.png": picture.PNG(t), "in/b.png": picture.PNG(t), "other/c.png": picture.PNG(t)})
	first.Paths = []string{"in"}
	other := servetest.Spec{Seed: 1}.Write(t)
	for _, change := range []struct {
		cause, withoutRecord string
		apply                func(*batch.Job)
	}{
		{"bundle version", "bundle version", func(j *batch.Job) { j.Engine = other }},
		{"--precision fp32", "--precision fp32", func(j *batch.Job) { j.Engine.Precision = bundle.Int8 }},
		{"--model [ge2]", "--model [ge2]", func(j *batch.Job) { j.Engine.Models = []string{"soup"} }},
		{"--tag", "other columns", func(j *batch.Job) { j.Tags = []string{"PatientID"} }},
		{"--format", "other columns", func(j *batch.Job) { j.Format = scorefile.JSONLines }},
		{"--shard", "does not list", func(j *batch.Job) { j.Shard = batch.Shard{Number: 1, Count: 1000} }},
		{"--accept-all", "", func(j *batch.Job) { j.AcceptAll = true }},
		{"2 files that this run does not list", "does not list", func(j *batch.Job) { j.Paths = []string{"other"} }},
		{`such as "in/b.png"`, "does not list", func(j *batch.Job) { j.Paths = []string{"in/a.png"} }},
	} {
		restart, job := first, first
		restart.Overwrite = true
		require.NoError(t, batch.Run(t.Context(), restart))
		change.apply(&job)
		require.ErrorContains(t, batch.Run(t.Context(), job), change.cause)
		require.NoError(t, os.Remove(".out.csv.resume"))
		if change.withoutRecord != "" {
			require.ErrorContains(t, batch.Run(t.Context(), job), change.withoutRecord)
		}
		require.Equal(t, fresh(t, first), output(t))
		job.Overwrite = true
		require.NoError(t, batch.Run(t.Context(), job))
		require.Equal(t, fresh(t, job), output(t))
	}
}

func TestRowsAreSavedWhileScoringAndASecondRunIsRefused(t *testing.T) {
	job := newJob(t, servetest.Spec{}, map[string][]byte{"b.png": picture.PNG(t), "a.png": nil, "out.csv": nil})
	second, gate := job, servetest.NewGate()
	defer gate.Open()
	job.Engine.Observer, second.Overwrite, second.Progress = gate, true, io.Discard
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ended := make(chan error)
	go func() { ended <- batch.Run(ctx, job) }()
	servetest.Await(t, func() bool { return strings.Contains(output(t), "a.png") })
	require.ErrorContains(t, batch.Run(t.Context(), second), "another run is writing it")
	interrupt()
	gate.Open()
	require.ErrorContains(t, <-ended, "interrupted after 1 of 2")
	require.Len(t, rows(t), 2, "a file that was not reached is not a failed file")
}
