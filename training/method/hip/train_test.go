package hip_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/pipeline"
	"github.com/currimae/currimae/training/recipe"
	"github.com/currimae/currimae/training/run"
	"github.com/currimae/currimae/training/trainer"
)

var tiny = []string{
	"preprocess.size=32", "hip.model={widths: [4, 8], hidden: 8, dropout: 0.2}", "hip.strategy=roi",
	"pretrain={epochs: 2, batch: 4}", "finetune={epochs: 8, batch: 4}",
}

func options(t *testing.T, name string, set ...string) pipeline.Options {
	dir := t.TempDir()
	o := pipeline.Options{
		Recipe: name, Set: set, Data: filepath.Join(dir, "check"), Out: filepath.Join(dir, "run"), Cache: filepath.Join(dir, "cache"),
		Streams: pipeline.Streams{Results: io.Discard, Progress: io.Discard},
	}
	require.NoError(t, phantom.WriteCHECK(o.Data, 10))
	return o
}

func served(t *testing.T, dir string, drawn phantom.Pelvis) []float32 {
	scorer := servetest.Open(t, engine.Config{Bundles: []engine.Source{{Dir: run.Dir(dir).Bundle()}}})
	pelvis := servetest.NewPelvis(t, drawn)
	outcomes, err := scorer.ScoreFiles(t.Context(), engine.Request{Models: scorer.Models(), Landmarks: [][]byte{pelvis.Landmarks}}, pelvis.DICOM)
	require.NoError(t, err)
	require.NoError(t, outcomes[0].Err)
	require.Len(t, outcomes[0].Results, 2)
	return slices.Concat(outcomes[0].Results[0].Scores, outcomes[0].Results[1].Scores)
}

func TestThePapersNetworkTakesStepsExportsAndServes(t *testing.T) {
	o := options(t, "hip", "pretrain={max_images: 2, batch: 2}", "finetune={max_images: 2, batch: 2}")
	r, err := recipe.Load(o.Recipe)
	require.NoError(t, err)
	require.Equal(t, 4_423_201, network.Parameters(r.Plan().Classifier(network.Signature{Input: r.Preprocess, Classes: 1})))
	require.NoError(t, pipeline.Train(t.Context(), o))
	exported, err := bundle.Open(run.Dir(o.Out).Bundle())
	require.NoError(t, err)
	require.Equal(t, r.Preprocess.Landmarks, exported.Preprocess.Landmarks)
	require.Less(t, exported.Models[0].ExportError, 1e-4)
	scores := served(t, o.Out, phantom.NewPelvis(20))
	require.NotEqual(t, scores[0], scores[1])
}

// interrupter ends a run once its progress bars show a word.
type interrupter struct {
	word   string
	cancel func()
}

func (i interrupter) Write(text []byte) (int, error) {
	if bytes.Contains(text, []byte(i.word)) {
		i.cancel()
	}
	return len(text), nil
}

func TestAResumedRunEndsLikeAnUnbrokenOneAndScoresAMirroredPelvisAlike(t *testing.T) {
	unbroken := options(t, "hip-small", tiny...)
	require.NoError(t, pipeline.Train(t.Context(), unbroken))
	broken := unbroken
	broken.Out += "-broken"
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	broken.Progress = interrupter{"hip", cancel}
	require.ErrorContains(t, pipeline.Train(ctx, broken), "interrupted")
	broken.Progress = io.Discard
	require.NoError(t, pipeline.Train(t.Context(), broken))
	drawn := phantom.NewPelvis(20)
	scores := served(t, unbroken.Out, drawn)
	require.Equal(t, scores, served(t, broken.Out, drawn))

	mirrored := drawn.Mirrored()
	for side := range mirrored.Landmarks {
		for i := range mirrored.Landmarks[side] {
			mirrored.Landmarks[side][i].X += 0.1 // undoes the truncation of the crop's origin
		}
	}
	require.NotEqual(t, scores[0], scores[1])
	require.Equal(t, []float32{scores[1], scores[0]}, served(t, unbroken.Out, mirrored))

	var history trainer.History
	text, err := os.ReadFile(filepath.Join(unbroken.Out, "finetune", "hip.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &history))
	exported, err := bundle.Open(run.Dir(unbroken.Out).Bundle())
	require.NoError(t, err)
	require.InDelta(t, 1-history.BestCost, *exported.Models[0].Validation.MacroAUC, 1e-9, "the epoch kept is the one exported")

	path := filepath.Join(unbroken.Data, "pointfiles", "T00", "0000000_T00_APO.dcm.pts")
	moved := phantom.NewPelvis(0).Landmarks
	moved[0][20].X++
	require.NoError(t, os.WriteFile(path, moved.Encode(), 0o600))
	require.Error(t, pipeline.Train(t.Context(), unbroken), "other landmarks are other data")
}

func TestSettingsAndDataThatDoNotFitAreRefused(t *testing.T) {
	o := options(t, "hip-small")
	for setting, cause := range map[string]string{"hip.strategy=joint": "strategy must be", "hip.patch=5": "patch must divide", "preprocess.resize=64": "resize must be 0"} {
		o.Set = strings.Fields(setting)
		require.ErrorContains(t, pipeline.Train(t.Context(), o), cause)
	}
	o.Recipe, o.Set = "small", nil
	require.ErrorContains(t, pipeline.Train(t.Context(), o), "use the recipe hip or hip-small")
}
