package training

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRunPrintsARateForEachPhase(t *testing.T) {
	for _, precision := range []string{"fp32", "bf16"} {
		var results strings.Builder
		require.NoError(t, Run(t.Context(), Job{Recipe: "small", Precision: precision, Batch: 3, Steps: 1, Results: &results}))
		require.Regexp(t, `^pretrain-60 \d+\.\d\npretrain-90 \d+\.\d\nfinetune \d+\.\d\n$`, results.String())
	}
}

func TestRunRefusesWhatItCannotTime(t *testing.T) {
	for want, job := range map[string]Job{
		"--batch must be from 1":     {Recipe: "small", Steps: 1},
		"--steps from 1":             {Recipe: "small", Batch: 1},
		"set the batch with --batch": {Recipe: "small", Batch: 1, Steps: 1, Set: []string{"finetune.batch=8"}},
	} {
		require.ErrorContains(t, Run(t.Context(), job), want)
	}
}
