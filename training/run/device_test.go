package run

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/training/recipe"
	"github.com/currimae/currimae/training/trainer"
)

func TestAStageMovesToAnotherDeviceOnlyIfBatchNormKeepsItsMicroBatch(t *testing.T) {
	for setting, refused := range map[string]bool{"finetune.batch=32": true, "finetune.gpu_micro_batch=16": false, "model.kind=vit": false} {
		r, err := recipe.Load("small")
		require.NoError(t, err)
		r, err = r.With([]string{"method=scratch", "model.kind=resnet", setting})
		require.NoError(t, err)
		dir, moved := Dir(t.TempDir()), Record{Recipe: r, Devices: []string{"cuda"}}
		require.NoError(t, dir.Store(Record{Recipe: r, Devices: []string{"cpu"}}, nil, true))
		require.NoError(t, dir.Stage(Finetuning, "scratch").SaveCheckpoint(trainer.Checkpoint{}))
		if err := dir.Store(moved, nil, true); refused {
			require.ErrorContains(t, err, "micro-batch on the device was 16 and is now 32")
		} else {
			require.NoError(t, err, setting)
		}
	}
}
