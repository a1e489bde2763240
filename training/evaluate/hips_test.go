package evaluate_test

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/batch"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/evaluate"
	"github.com/currimae/currimae/training/phantom"
)

func TestEachHipIsJudgedByItsOwnGrade(t *testing.T) {
	const patients = 10
	job := newJob(t, servetest.Hips)
	require.ErrorContains(t, evaluate.Run(t.Context(), job), "labels whole images")
	job.Data, job.Split = "check", dataset.All
	require.NoError(t, phantom.WriteCHECK(job.Data, patients))
	require.NoError(t, os.WriteFile("check/pointfiles/T00/0000000_T00_APO.dcm.pts", []byte("{"), 0o600))
	scores := map[bool][]float64{}
	for number := 1; number < patients; number++ {
		drawn := phantom.NewPelvis(number)
		for side, score := range servetest.NewPelvis(t, drawn).Scores {
			scores[drawn.Grades[side] >= 2] = append(scores[drawn.Grades[side] >= 2], score)
		}
	}
	var auc float64
	for _, positive := range scores[true] {
		for _, negative := range scores[false] {
			if positive > negative {
				auc += 1 / float64(len(scores[true])*len(scores[false]))
			}
		}
	}

	for _, out := range []string{"scores.csv", "scores.jsonl"} {
		require.Error(t, batch.Run(t.Context(), batch.Job{Engine: job.Engine, Paths: []string{"check"}, Out: out, Progress: io.Discard}))
	}
	for _, job.Scores = range [][]string{nil, {"out/eval-scores.csv"}, {"scores.csv"}, {"scores.jsonl"}} {
		got := run(t, job)
		require.InDelta(t, auc, got.Models["ge2"].Weighted["auc"], 1e-9, job.Scores)
		require.Equal(t, patients-1, got.Bootstrap.Units)
		require.Equal(t, "images/T00/0000000_T00_APO.dcm (left hip)", got.Files["unreadable"][1].Path)
	}
	job.Engine = servetest.Spec{}.Write(t)
	require.ErrorContains(t, evaluate.Run(t.Context(), job), "grades single hips")
}
