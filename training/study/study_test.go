package study

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/pipeline"
	"github.com/currimae/currimae/training/run"
)

func write(t *testing.T, path, text string) string {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func open(t *testing.T, job Job) (*Study, *bytes.Buffer) {
	var printed bytes.Buffer
	job.Streams = pipeline.Streams{Results: &printed, Progress: io.Discard}
	s, err := Open(job)
	require.NoError(t, err)
	return s, &printed
}

func tinyJob(t *testing.T) Job {
	data := t.TempDir()
	require.NoError(t, phantom.WriteSet(data, 24, 48))
	rows := strings.SplitAfter(read(t, data+"/train.csv"), "\n")
	write(t, data+"/train.csv", strings.Join(rows[:41], ""))
	write(t, data+"/test.csv", rows[0]+strings.Join(rows[41:], ""))
	return Job{
		Options: pipeline.Options{Data: data, Out: t.TempDir(), Cache: t.TempDir(), Set: []string{
			"model={patch: 4, width: 16, depth: 1, heads: 2}", "preprocess.size=16", "pretrain.decoder={width: 8, depth: 1, heads: 1}",
			"pretrain.epochs=4", "finetune.epochs=1", "currimae.schedule=adaptive",
		}},
		Seeds: []uint{0, 1},
		Variants: write(t, filepath.Join(t.TempDir(), "variants.yaml"), `variants:
  - {name: token, set: [method=mae]}
  - {name: mean, set: [method=mae, finetune.pooling=mean]}
  - {name: currimae}
  - {name: scratch, set: [method=scratch]}`),
	}
}

func TestTasksSharePretrainingAndFillTheTables(t *testing.T) {
	job := tinyJob(t)
	var apart errgroup.Group
	for _, index := range []int{0, 2} {
		s, _ := open(t, job)
		apart.Go(func() error { return s.Run(t.Context(), index) })
	}
	require.NoError(t, apart.Wait())
	pretrained, err := filepath.Glob(job.Out + "/pretraining/*/run.json")
	require.NoError(t, err)
	require.Len(t, pretrained, 1)
	require.Contains(t, read(t, job.Out+"/study.md"), "**Unfinished: 2 of 8 tasks.** Missing: token seed 1, mean seed 1, currimae seed 0")
	s, printed := open(t, job)
	require.NoError(t, s.List())
	require.Regexp(t, `(?s)0 +token +0 +own +finished.*3 +mean +1 +task-1 +new.*7 +scratch +1 +none +new`, printed.String())

	evaluated := read(t, s.tasks[0].resultPath())
	require.NoError(t, s.Run(t.Context(), 0, 1, 4, 6))
	require.Equal(t, evaluated, read(t, s.tasks[0].resultPath()), "a finished task is not timed again")
	require.Regexp(t, `(?s)\| token \| mae \| 2 \| 0\.\d+ ± .*\| currimae \| student \| 1 \|.*\| scratch \| scratch \| 1 \|`, printed.String())

	var sum summary
	require.NoError(t, run.ReadJSON(job.Out+"/study.json", &sum))
	var aucs [2]float64
	for seed := range aucs {
		var found evaluation
		require.NoError(t, run.ReadJSON(s.tasks[seed].evaluation()+"/metrics.json", &found))
		aucs[seed] = *found.Models["mae"].Weighted.AUC
	}
	rows := map[string]*row{}
	for _, r := range sum.Rows {
		rows[r.Variant+" "+r.Model] = r
	}
	require.Equal(t, aucs[:], rows["token mae"].Figures["auc"].Values)
	require.Equal(t, 2*4, rows["token mae"].Counts[0][0]+rows["token mae"].Counts[0][1], "four of the eight test images have an opacity")
	figure := func(model, key string) float64 { return rows["currimae "+model].Figures[key].Mean }
	require.Equal(t, 3*figure("student", "parameters"), figure("ge3", "parameters"))
	require.Greater(t, figure("student", "training_seconds"), figure("ge2", "training_seconds"))
	require.Equal(t, figure("all", "training_seconds"), figure("ge2", "training_seconds"))

	job.Only, job.Seeds = []string{"token"}, []uint{1}
	s, printed = open(t, job)
	require.NoError(t, s.Report(t.Context()))
	require.NotContains(t, printed.String(), "Unfinished")
	tests := read(t, job.Data+"/test.csv")
	write(t, job.Data+"/test.csv", strings.Replace(tests, ",0,0\n", ",1,0\n", 1))
	require.NoError(t, s.Run(t.Context()))
	require.NoError(t, run.ReadJSON(job.Out+"/study.json", &sum))
	require.Equal(t, 5, sum.Rows[0].Counts[0][0]+sum.Rows[0].Counts[0][1], "a corrected label is evaluated again")
	job.Set = append(job.Set, "pretrain.epochs=5")
	_, err = Open(job)
	require.ErrorContains(t, err, "pretrain.epochs was 4 and is now 5")
}

func TestFiguresAreSpreadAndConfusionsPooled(t *testing.T) {
	var sum summary
	for seed, model := range []measured{
		{"m", map[string]float64{"auc": 0.5}, [][]int{{3, 0}, {0, 0}}},
		{"m", map[string]float64{"auc": 0.7}, [][]int{{0, 1}, {0, 0}}},
	} {
		sum.add("v", uint64(seed), &result{subject: subject{Task: bundle.MultiClass, Classes: []string{"a|<b>", "c\nd"}}, Models: []measured{model}})
	}
	require.InDelta(t, 0.1*math.Sqrt2, *sum.Rows[0].Figures["auc"].Deviation, 1e-12)
	require.Contains(t, string(sum.headline()), "| v | m | 2 | 0.600 ± 0.141 |\n")
	require.Contains(t, string(sum.confusions()), "| a\\|\\<b\\> | 0.750 | 0.250 |\n| c d | - | - |\n")
	require.Equal(t, "variant,model,figure,seeds,mean,deviation\nv,m,auc,2,0.6,0.1414213562\n", string(sum.csv()))
}

func TestTheBuiltInSetsOpenAtEveryScale(t *testing.T) {
	for _, name := range strings.Split(Names(), ", ") {
		recipe := map[string]string{"gxmae": "gxmae"}[name]
		open(t, Job{Options: pipeline.Options{Recipe: cmp.Or(recipe, "small"), Out: t.TempDir()}, Variants: name, Seeds: []uint{0}})
	}
	for _, recipe := range []string{"small", "cxr", "oct"} {
		s, printed := open(t, Job{Options: pipeline.Options{Recipe: recipe, Out: t.TempDir()}, Variants: "papers", Seeds: []uint{0}})
		require.NoError(t, s.List())
		require.Regexp(t, "currimae-mean +0 +task-0", printed.String())
		require.Equal(t, 1, strings.Count(printed.String(), "task-"))
	}
}

func TestBadStudiesNameTheirFault(t *testing.T) {
	for text, cause := range map[string]string{
		"variants: []":                             "no variants",
		"variants: [{name: ../a}]":                 "must be a letter",
		"{base: core, variants: [{name: MAE-60}]}": "two variants are named",
		"variants: [{name: a, sets: [x=1]}]":       "field sets not found",
		"variants: [{name: a, set: [method=x]}]":   "a: recipe: method must be",
		"base: none":                               "none of core",
	} {
		_, err := Open(Job{Variants: write(t, filepath.Join(t.TempDir(), "file"), text), Seeds: []uint{0}})
		require.ErrorContains(t, err, cause)
	}
	job := tinyJob(t)
	s, _ := open(t, job)
	require.ErrorContains(t, s.Run(t.Context(), 8), "the tasks are 0 to 7")
	require.ErrorContains(t, s.Report(t.Context()), "no task of the study has finished")
	require.NoError(t, os.Remove(job.Data+"/test.csv"))
	require.ErrorContains(t, s.Run(t.Context()), "no test split")
}
