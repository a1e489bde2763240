package evaluate_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/evaluate"
)

// record says that the images from one number up to another played each part.
func record(t *testing.T, job evaluate.Job, parts map[bundle.Use][2]int) {
	var uses bundle.Uses
	for use, span := range parts {
		for index := span[0]; index < span[1]; index++ {
			digests, err := dataset.Digests(t.Context(), []string{fmt.Sprintf("data/%d.png", index)})
			require.NoError(t, err)
			uses.Add(use, digests)
		}
	}
	_, err := open(t, job).Amend(job.Engine.Bundles[0].Dir, bundle.Amendment{Files: map[string][]byte{bundle.UsesFile: uses.Encode()}})
	require.NoError(t, err)
}

func open(t testing.TB, job evaluate.Job) *bundle.Bundle {
	opened, err := bundle.Open(job.Engine.Bundles[0].Dir)
	require.NoError(t, err)
	return opened
}

func TestImagesThatMadeTheBundleAreNoTest(t *testing.T) {
	job := newJob(t, servetest.Spec{}, "copy.png,x,0,1,1")
	write(t, "data/copy.png", []byte(read(t, "data/0.png")))
	require.Contains(t, run(t, job).Warnings[0], "does not record")
	require.NoError(t, os.RemoveAll("out"))

	record(t, job, map[bundle.Use][2]int{bundle.Trained: {0, 1}, bundle.Validated: {1, 2}, bundle.Pretrained: {0, 5}})
	err := evaluate.Run(t.Context(), job)
	require.ErrorContains(t, err, "3 of the 41 images")
	require.ErrorContains(t, err, `"copy.png" (trained on)`)
	require.NoDirExists(t, "out")
	job.LeaveOutSeen = true
	got := run(t, job).Images
	require.Equal(t, []int{35, 6, 0}, []int{got["evaluated"], got["seen"], got["pretrained"]})

	record(t, job, map[bundle.Use][2]int{bundle.Pretrained: {2, 5}})
	job.LeaveOutSeen = false
	included := run(t, job)
	got = included.Images
	require.Equal(t, []int{41, 0, 3}, []int{got["evaluated"], got["seen"], got["pretrained"]})
	require.Contains(t, strings.Join(included.Warnings, "\n"), "pretrained on 3 of these images")
}

func TestWithoutASplitOnDiskTheBundlesRecordChooses(t *testing.T) {
	job := newJob(t, servetest.Spec{})
	write(t, "data/train.csv", []byte(read(t, job.Data)))
	job.Data = "data"
	require.ErrorContains(t, evaluate.Run(t.Context(), job), "--split all")
	record(t, job, map[bundle.Use][2]int{bundle.Trained: {0, 20}, bundle.Validated: {20, 28}, bundle.HeldOut: {28, 40}})
	for _, job.Data = range []string{"data", "data/labels.csv"} {
		for split, want := range map[dataset.Part]int{dataset.Test: 12, dataset.Validation: 8} {
			job.Split = split
			require.Equal(t, want, run(t, job).Images["evaluated"])
		}
	}
	job.Split = dataset.Test
	write(t, "data/39.png", nil)
	require.Contains(t, strings.Join(run(t, job).Warnings, "\n"), "1 of the images that the bundle kept for test are not in this data")
}

func TestTunedThresholdsAreStoredAndServed(t *testing.T) {
	job := newJob(t, servetest.Spec{})
	before := run(t, job)
	write(t, "before.csv", []byte(read(t, "out/eval-scores.csv")))
	require.Error(t, job.Tune.Set("sensitivity=90"))
	require.NoError(t, job.Tune.Set("sensitivity=0.9"))
	require.ErrorContains(t, evaluate.Run(t.Context(), job), "--split val")
	job.Split, job.Engine.Models = dataset.Validation, []string{"default"}
	tuned := run(t, job).Models["ge2"]
	require.InDelta(t, 0.9, tuned.Classes["bacterial"]["sensitivity"], 1e-12)
	require.Equal(t, "thresholds tuned for sensitivity 0.9", tuned.Decision)

	scorer, found := servetest.Open(t, job.Engine), 0
	for index := 1; index < images; index += 2 {
		results, err := scorer.ScorePath(t.Context(), servetest.For(scorer.Models()...), fmt.Sprintf("data/%d.png", index))
		require.NoError(t, err)
		if slices.Contains(results[0].Model.Positive(results[0].Scores), "bacterial") {
			found++
		}
	}
	require.Equal(t, 18, found)

	later := job
	later.Tune, later.Engine.Models, later.Scores = evaluate.Rule{}, nil, []string{"before.csv"}
	got := run(t, later)
	require.Equal(t, tuned, got.Models["ge2"], "tuning leaves earlier scores good")
	require.Equal(t, before.Models["soup"], got.Models["soup"])
	later.Split = dataset.Test
	require.ErrorContains(t, evaluate.Run(t.Context(), later), "validated on")

	require.NoError(t, job.Tune.Set("reset"))
	require.Equal(t, before.Models["ge2"], run(t, job).Models["ge2"])
}
