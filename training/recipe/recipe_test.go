package recipe

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/augment"
	"github.com/currimae/currimae/training/trainer"
)

func load(name string, settings ...string) (Recipe, error) {
	r, err := Load(name)
	if err != nil {
		return r, err
	}
	return r.With(settings)
}

func yamlFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func TestThePapersRecipes(t *testing.T) {
	for name, task := range map[string]bundle.Task{"cxr": "", "oct": bundle.MultiClass} {
		r, err := load(name)
		require.NoError(t, err)
		require.Equal(t, task, r.Task)
		require.True(t, r.NeedsUnlabeled)
		require.Equal(t, modeltest.ViTS(), r.Encoder())
		require.Equal(t, 22_135_296, modeltest.Count(r.Autoencoder().Specs()))
		require.Equal(t, [4]int{60, 70, 80, 90}, r.CurriMAE.Masking)
		betas := [2]float64{0.9, 0.99}
		require.Equal(t, trainer.Settings{Epochs: 800, Batch: 256, MicroBatch: 8, BaseRate: 1.5e-4, Betas: betas, WeightDecay: 0.05}, r.Pretrain.Settings)
		require.Equal(t, trainer.Settings{
			Epochs: 75, Batch: 128, MicroBatch: 8, BaseRate: 2.5e-3, MinRate: 1e-5, Warmup: 5.0 / 75, Betas: betas, WeightDecay: 0.05,
		}, r.Finetune.Settings)
		require.Equal(t, augment.Policy{MinArea: 0.5, Flip: true}, r.Pretrain.Augment)
		require.Equal(t, augment.Policy{MinArea: 0.08, Flip: true, Operations: 2, Magnitude: 6}, r.Finetune.Augment)
		require.Equal(t, []any{vit.TokenPooling, 0.55, 0.2, true, "best"},
			[]any{r.Finetune.Pooling, r.Finetune.LayerDecay, r.Finetune.DropPath, r.Finetune.BalanceLabels, r.Finetune.Keep})
	}
}

func TestWhatTheRecipesAccept(t *testing.T) {
	for name, want := range map[string]accept.Rules{
		"small": {},
		"cxr":   {Modalities: []string{"CR", "DX", "RG"}, BodyParts: []string{"CHEST"}, Views: []string{"AP", "PA"}, AgeBelow: 10},
		"oct":   {Modalities: []string{"OPT", "OCT"}, BodyParts: []string{"EYE"}, Views: []string{}},
	} {
		r, err := load(name, "finetune.max_images=1e5", "finetune.weight_decay=0.5")
		require.NoError(t, err)
		require.Equal(t, want, r.Accept)
	}
}

func TestAFileAndSettingsChangeOnlyWhatTheyName(t *testing.T) {
	want, err := load("oct")
	require.NoError(t, err)
	want.CurriMAE.Schedule, want.Finetune.Epochs, want.Finetune.BaseRate = "adaptive", 2, 1e-3
	want.CurriMAE.Masking, want.Finetune.Augment.Flip = [4]int{50, 60, 70, 75}, false
	got, err := load(yamlFile(t, "\ufeffbase: oct\r\ncurrimae:\r\n  schedule: adaptive\r\n"),
		"finetune.epochs=2", "finetune.base_rate=1e-3", "currimae.masking=[50,60,70,75]", "finetune.augment.flip=false")
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestBadSettingsNameTheirFault(t *testing.T) {
	for setting, cause := range map[string]string{
		"finetune.epoch=2":                 "field epoch not found",
		"finetune.epochs":                  "KEY=VALUE",
		"finetune.epochs=many":             "many",
		"finetune.epochs=2.5":              "finetune.epochs must be a whole number, not 2.5",
		"model={depth: 1.5}":               "model.depth must be a whole number",
		"currimae.masking=[60,70,80,90.5]": "currimae.masking must be a whole number",
		"accept.age_from=-1":               "accept: an age must be",
		"finetune.epochs=0":                "finetune: epochs",
		"finetune.base_rate=.nan":          "base_rate",
		"finetune.base_rate=0,001":         "--set finetune.base_rate=0,001",
		"model.heads=7":                    "multiple of 4 and of the 7 heads",
		"model.patch=7":                    "do not tile",
		"currimae.masking=[60,70,80]":      "--set currimae.masking",
		"currimae.masking=[60,70,80,99]":   "masking 99%",
		"currimae.masking=[.6,.7,.8,.9]":   "masking",
		"currimae.schedule=fast":           "fixed or adaptive",
		"method=moco":                      "method must be one of currimae, ",
		"mae.masking=60":                   "would change nothing",
		"model.kind=resnet":                "needs model.kind vit",
		"init=[a]":                         "init needs the method outside",
		"task=binary":                      "multilabel or multiclass",
	} {
		_, err := load("small", setting)
		require.ErrorContains(t, err, cause, setting)
		require.NotContains(t, err.Error(), "\n")
	}
	_, err := load(yamlFile(t, "preprocess: {size: 63.9}"))
	require.ErrorContains(t, err, "preprocess.size must be a whole number")
	_, err = load("smal")
	require.ErrorContains(t, err, "none of cxr, ")
}

func TestPreprocessFilesLeaveNothingToGuess(t *testing.T) {
	preprocess, err := LoadPreprocess(yamlFile(t, "{size: 64, resize: 0, mean: [0.5], std: [0.2]}"))
	require.NoError(t, err)
	require.Equal(t, 64, preprocess.Size)
	_, err = LoadPreprocess(yamlFile(t, "{size: 64, mean: [0.5], std: [0.2]}"))
	require.ErrorContains(t, err, "resize is missing")
}

func TestSettingsWithNoEffectAreNamed(t *testing.T) {
	for _, c := range []struct {
		recipe     string
		read, idle []string
	}{
		{"small", []string{"pretrain.warmup=0.1", "finetune.layer_decay=0.5"}, nil},
		{"small", []string{"method=mae", "mae.warmup=0.1"}, []string{"pretrain.warmup=0.1"}},
		{"small", []string{"method=supervised", "pretrain.batch=8", "finetune.epochs=3"}, []string{"pretrain.epochs=3"}},
		{"small", []string{"method=scratch", "model.kind=resnet", "model.resnet.width=4"}, []string{"pretrain.batch=8", "model.width=64"}},
		{"hip-small", []string{"hip.model.hidden=8"}, []string{"finetune.augment.flip=true", "model.depth=2", "finetune.warmup=0.1"}},
	} {
		r, err := Load(c.recipe)
		require.NoError(t, err)
		settings := slices.Concat(c.read, c.idle)
		r, err = r.With(settings)
		require.NoError(t, err)
		require.ElementsMatch(t, c.idle, r.Idle(settings))
	}
}
