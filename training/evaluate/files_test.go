package evaluate_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/batch"
	"github.com/currimae/currimae/serve/scorefile"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/evaluate"
)

func score(t *testing.T, job evaluate.Job, path, out, shard string) string {
	scoring := batch.Job{Engine: job.Engine, Paths: []string{path}, Out: out, Progress: io.Discard}
	scoring.Engine.Models = []string{"ge2", "soup"}
	require.NoError(t, scoring.Shard.Set(shard))
	_ = batch.Run(t.Context(), scoring) // failed files are in the output
	return read(t, out)
}

func TestFilesOfScoresGiveTheSameFigures(t *testing.T) {
	job := newJob(t, servetest.Spec{}, "gone.png,x,0,1,1")
	job.Engine.Models = []string{"soup", "ge2"}
	want := run(t, job)
	job.Engine.Models = nil
	whole := score(t, job, job.Data, "whole.csv", "1/1")
	score(t, job, job.Data, "1.csv", "1/2")
	score(t, job, job.Data, "2.jsonl", "2/2")
	german := regexp.MustCompile(`(\d)\.(\d)`).ReplaceAllString(strings.NewReplacer(";", " ", ",", ";", "\n", "\r\n").Replace(whole), "$1,$2")
	german, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(german)
	require.NoError(t, err)
	write(t, "german.csv", []byte(german))
	write(t, "moved.csv", []byte(strings.ReplaceAll(whole, "data/", "/mnt/elsewhere/")))
	for _, job.Scores = range [][]string{{"whole.csv"}, {"1.csv", "2.jsonl", "1.csv"}, {"german.csv"}, {"moved.csv"}} {
		got := run(t, job)
		require.Equal(t, want.Models, got.Models, job.Scores)
		require.Equal(t, want.Differences, got.Differences)
		require.Equal(t, want.Files["unreadable"], got.Files["unreadable"])
	}
	job.Scores = []string{"1.csv"}
	got := run(t, job).Images
	require.Positive(t, got["without_scores"])
	require.Equal(t, images+1, got["evaluated"]+got["unreadable"]+got["without_scores"])
}

func TestFilesOfOtherScoresAreRefused(t *testing.T) {
	job := newJob(t, servetest.Spec{})
	whole := score(t, job, "data", "whole.csv", "1/1")
	write(t, "train/0.png", servetest.Picture(99).PNG(t))
	for cause, texts := range map[string][]string{
		"bundle version":   {strings.ReplaceAll(whole, open(t, job).Version(), "0badc0de")},
		"fp32 and in int8": {whole, strings.ReplaceAll(whole, "fp32", "int8")},
		"different scores": {whole, strings.ReplaceAll(whole, "/1.png", "/2.png")},
		"no scores":        {score(t, job, "train", "train.csv", "1/1")},
	} {
		job.Scores = nil
		for index, text := range texts {
			job.Scores = append(job.Scores, fmt.Sprint(index, ".csv"))
			write(t, job.Scores[index], []byte(text))
		}
		require.ErrorContains(t, evaluate.Run(t.Context(), job), cause)
	}
}

// BenchmarkEightModels evaluates 25,000 images with 14 classes from a file of scores, up to the finished report.
func BenchmarkEightModels(b *testing.B) {
	layout := scorefile.Layout{Format: scorefile.CSV, Classes: strings.Split("a b c d e f g h i j k l m n", " ")}
	job := evaluate.Job{
		Engine: servetest.Spec{Classes: layout.Classes}.Write(b), Data: "labels.csv", Scores: []string{"scores.csv"},
		Out: "out", Results: io.Discard, Progress: io.Discard,
	}
	var uses bundle.Uses
	uses.Add(bundle.Trained, []string{"another image's digest"})
	_, err := open(b, job).Amend(job.Engine.Bundles[0].Dir, bundle.Amendment{
		Files: map[string][]byte{"x.onnx": nil, "y.onnx": nil, "z.onnx": nil, bundle.UsesFile: uses.Encode()},
		Manifest: func(m *bundle.Manifest) {
			for _, name := range []string{"x", "y", "z"} {
				m.Models = append(m.Models, bundle.Model{Name: name, Members: []string{"m2", "m3"}})
			}
		},
	})
	require.NoError(b, err)
	b.Chdir(b.TempDir())
	write(b, "picture", servetest.Picture(1).PNG(b))
	opened, random := open(b, job), rand.New(rand.NewPCG(1, 1))
	labels, scores := []byte("path,patient,"+strings.Join(layout.Classes, ",")), layout.Header()
	for index := range 25_000 {
		path, present := fmt.Sprint(index, ".png"), make([]float32, len(layout.Classes))
		require.NoError(b, os.Link("picture", path))
		labels = fmt.Appendf(labels, "\n%s,p%d", path, random.IntN(8000))
		for class := range present {
			present[class] = float32(random.IntN(10) / 9)
			labels = fmt.Append(labels, ",", present[class])
		}
		for _, model := range opened.Models {
			row := scorefile.Row{Path: path, Model: model.Name, Version: opened.Version(), Precision: "fp32"}
			for _, label := range present {
				row.Scores = append(row.Scores, 0.7*random.Float32()+0.3*label)
			}
			scores = append(scores, layout.Text([]scorefile.Row{row})...)
		}
	}
	write(b, job.Data, labels)
	write(b, job.Scores[0], scores)
	for b.Loop() {
		require.NoError(b, evaluate.Run(b.Context(), job))
	}
	b.ReportMetric(float64(len(read(b, "out/report.html")))/1e6, "MB/report")
}
