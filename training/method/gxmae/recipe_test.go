package gxmae_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/pipeline"
	"github.com/currimae/currimae/training/recipe"
	"github.com/currimae/currimae/training/run"
	"github.com/currimae/currimae/training/trainer"
)

func TestParameterCounts(t *testing.T) {
	r, err := recipe.Load("gxmae")
	require.NoError(t, err)
	for setting, stem := range map[string]int{"model.stem=16": 3203, "model.stem=0": 0} {
		r, err := r.With([]string{setting})
		require.NoError(t, err)
		require.Equal(t, 111_655_680+stem, modeltest.Count(r.Autoencoder().Specs()))
		require.Equal(t, 85_809_422+stem, network.Parameters(r.Plan().Classifier(network.Signature{Input: r.Preprocess, Classes: 14})))
	}
}

// Export itself refuses a file that is 1e-4 from GoMLX. A few steps would leave too little in the stem to show a fault.
func TestAStemWhoseEveryWeightMattersIsExported(t *testing.T) {
	encoder := modeltest.Encoder()
	encoder.Stem = 5
	request := export.Request{
		Input: encoder.Input, Task: bundle.MultiLabel, Classes: []string{"a", "b"}, Images: trainer.InMemory(phantom.Series(12, 8)),
		Out: filepath.Join(t.TempDir(), "bundle"), Progress: io.Discard,
	}
	set := modeltest.Weights(vit.Classifier{Encoder: encoder, Classes: 2}.Specs(), 1)
	request.Networks = []export.Network{{Name: "stem", Classifier: network.ViTOf(modeltest.Encoder().Arch, request.Signature(), set), Weights: set}}
	manifest, err := export.Write(t.Context(), request)
	require.NoError(t, err)
	require.Less(t, manifest.Models[0].ExportError, 1e-5)
}

// Depth and length are cut for speed, and every shape is ViT-B's. CURRIMAE_FULL_SIZE=1 keeps the depth too.
func TestTheFullRecipeTrainsExportsAndServes(t *testing.T) {
	data, dir := t.TempDir(), run.Dir(filepath.Join(t.TempDir(), "run"))
	require.NoError(t, phantom.WriteSet(data, 64, 12))
	settings := []string{
		"gxmae.curriculum_stages=2", "pretrain={max_images: 4, batch: 4, warmup: 0}", "finetune={max_images: 2, batch: 2, base_rate: 0.05}",
	}
	if os.Getenv("CURRIMAE_FULL_SIZE") == "" {
		settings = append(settings, "model.depth=1", "pretrain.decoder.depth=1")
	}
	require.NoError(t, pipeline.Train(t.Context(), pipeline.Options{
		Data: data, Recipe: "gxmae", Set: settings, Out: string(dir), Cache: t.TempDir(), Streams: pipeline.Streams{Results: io.Discard, Progress: io.Discard},
	}))
	curves, err := os.ReadFile(filepath.Join(string(dir), "pretrain", "curves.csv"))
	require.NoError(t, err)
	require.Contains(t, string(curves), ",pixel,global_texture,local_texture\n")
	trained, err := dir.Network("gxmae")
	require.NoError(t, err)
	require.NotZero(t, trained["patch_embed.stem.2.weight"].Data[0], "the stem must learn")

	scorer := servetest.Open(t, engine.Config{Bundles: []engine.Source{{Dir: dir.Bundle()}}})
	model, err := scorer.Model(bundle.DefaultAlias)
	require.NoError(t, err)
	results, err := scorer.ScoreTensor(t.Context(), engine.Request{Models: []*engine.Model{model}, Attention: true}, models.Pixels(phantom.Series(224, 2)))
	require.NoError(t, err)
	require.NotEqual(t, results[0].Scores, results[1].Scores)
	require.Len(t, results[0].Attention, 14*14)
}
