package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/run"
)

const tinyResNet = "model={kind: resnet, resnet: {width: 4, depths: [1, 1]}}"

// encoderFile writes a classifier of the options' model for colour images of another size.
func encoderFile(t *testing.T, o Options, seed uint64) string {
	o.Init, o.Set = nil, append(slices.Clone(o.Set), "method=scratch", "preprocess={size: 24, mean: [0.4, 0.5, 0.6], std: [0.2, 0.2, 0.2]}")
	r, err := o.recipe(nil)
	require.NoError(t, err)
	classifier := r.Classifier(network.Signature{Input: r.Preprocess, Classes: 7})
	set := modeltest.Weights(classifier.Specs(), seed)
	for name, tensor := range weights.Init(classifier.Statistics(), nil) {
		set[name] = tensor
	}
	path := filepath.Join(t.TempDir(), "encoder, 1.safetensors")
	require.NoError(t, weights.Write(path, set, nil))
	return path
}

func TestEveryComparisonExportsAndServes(t *testing.T) {
	const snapshots = "snapshot-1 snapshot-2 snapshot-3 snapshot-4 soup "
	for name, c := range map[string]struct {
		set    []string
		files  int
		models string
	}{
		"adaptive, mean":    {set: []string{"currimae.schedule=adaptive", "finetune.pooling=mean"}, models: snapshots + "ge2 ge3 all"},
		"mae":               {set: []string{"method=mae", "mae.masking=90", "student.enabled=true"}, models: "mae"},
		"vit scratch":       {set: []string{"method=scratch"}, models: "scratch"},
		"resnet scratch":    {set: []string{"method=scratch", tinyResNet}, models: "scratch"},
		"vit supervised":    {set: []string{"method=supervised", "supervised.epochs=1"}, models: "supervised"},
		"resnet supervised": {set: []string{"method=supervised", "supervised.epochs=1", tinyResNet}, models: "supervised"},
		"resnet outside":    {set: []string{tinyResNet}, files: 1, models: "outside"},
		"vit outside":       {set: []string{"student.enabled=true"}, files: 4, models: snapshots + "student ge2 ge3 all"},
	} {
		t.Run(name, func(t *testing.T) {
			o := tinyOptions(t)
			o.Set = slices.Concat(o.Set, c.set, []string{"finetune.epochs=1"})
			for seed := range c.files {
				o.Init = append(o.Init, encoderFile(t, o, uint64(seed)))
			}
			require.NoError(t, Train(t.Context(), o))
			scorer, err := engine.Open(t.Context(), engine.Config{Bundles: []engine.Source{{Dir: run.Dir(o.Out).Bundle()}}})
			require.NoError(t, err)
			defer scorer.Close()
			results, err := scorer.ScorePath(t.Context(), engine.Request{Models: scorer.Models()}, o.Data+"/images/0000.png")
			require.NoError(t, err)
			var names []string
			for i, model := range openBundle(t, run.Dir(o.Out).Bundle()).Models {
				names = append(names, model.Name)
				require.Len(t, results[i].Scores, 2)
				require.NotContains(t, model.Members, "student")
			}
			require.Equal(t, c.models, strings.Join(names, " "))
		})
	}
}

func TestInitFilesMayMoveButNotChange(t *testing.T) {
	o := tinyOptions(t)
	o.Set = append(o.Set, "finetune.base_rate=1e-12")
	first, twin, other := encoderFile(t, o, 1), encoderFile(t, o, 1), encoderFile(t, o, 2)
	require.NoError(t, os.WriteFile(twin, content(t, first), 0o644))
	for _, path := range []string{first, twin} {
		o.Init = []string{path}
		require.NoError(t, trainWeights(t.Context(), o))
	}
	given, _, err := weights.Read(first)
	require.NoError(t, err)
	require.InDeltaSlice(t, given["norm.weight"].Data, storedNetwork(t, o.Out, "outside")["norm.weight"].Data, 1e-8)
	o.Init = []string{other}
	require.ErrorContains(t, trainWeights(t.Context(), o), "the init data has changed")
	o.Init, o.Set = nil, append(o.Set, "method=scratch")
	require.ErrorContains(t, trainWeights(t.Context(), o), "the method was outside and is now scratch")
}

func TestBatchNormResumesExactlyAndKeepsItsMicroBatch(t *testing.T) {
	unbroken := tinyOptions(t)
	unbroken.Set = append(unbroken.Set, "method=scratch", tinyResNet, "finetune.micro_batch=8")
	require.NoError(t, trainWeights(t.Context(), unbroken))
	o := unbroken
	o.Out, o.CheckpointEvery = t.TempDir(), time.Nanosecond
	require.ErrorContains(t, trainWeights(stopAt{t.Context(), o.Out + "/finetune/scratch.step-0000000001.safetensors"}, o), "interrupted")
	require.NoError(t, trainWeights(t.Context(), o))
	want := storedNetwork(t, unbroken.Out, "scratch")
	require.Equal(t, want, storedNetwork(t, o.Out, "scratch"))
	require.NotContains(t, want["bn1.running_mean"].Data, float32(0))
	o.Set = append(slices.Clone(o.Set), "finetune.micro_batch=4")
	require.ErrorContains(t, trainWeights(t.Context(), o), "finetune.micro_batch was 8 and is now 4")
}

func TestTheStudentSeesNoImageOfAnySplitAsUnlabelled(t *testing.T) {
	o, more := tinyOptions(t), t.TempDir()
	require.NoError(t, phantom.WriteSet(more, 24, 47))
	for _, name := range []string{"0040.png", "0041.png"} {
		require.NoError(t, os.WriteFile(filepath.Join(o.Data, name), content(t, filepath.Join(more, "images", name)), 0o644))
	}
	require.NoError(t, os.WriteFile(o.Data+"/test.csv", []byte("path,patient,opacity,large_heart\n0040.png,q,0,0\n0041.png,q,1,0\n"), 0o644))
	data := o.Data
	o.Data, o.Unlabeled, o.Cache, o.Set = "", []string{more + "/images"}, t.TempDir(), append(o.Set, "student.enabled=true")
	require.NoError(t, Pretrain(t.Context(), o))
	load := func(cache string, then func(*training) error) error {
		planned, err := planFinetuning(t.Context(), run.Dir(o.Out), Options{Data: data, Cache: cache, Streams: o.Streams})
		require.NoError(t, err)
		return planned.do(t.Context(), func(context.Context) error { return then(planned) })
	}
	require.ErrorContains(t, load(t.TempDir(), nil), "the cache lacks the pretraining images")
	require.NoError(t, load(o.Cache, func(loaded *training) error {
		require.Equal(t, 47-40-2, loaded.images.unlabeled.Len())
		return loaded.finetune(t.Context())
	}))
}

func TestTheBundleFollowsTheRulesAndTheStudentsSwitch(t *testing.T) {
	o := tinyOptions(t)
	for _, setting := range []string{"accept.age_below=5", "student.enabled=true", "accept.age_below=7", "student.enabled=false"} {
		o.Set = append(o.Set, setting)
		require.NoError(t, Train(t.Context(), o))
		r, err := o.recipe(nil)
		require.NoError(t, err)
		exported := openBundle(t, run.Dir(o.Out).Bundle())
		_, hasStudent := exported.Model("student")
		require.Equal(t, []any{r.Accept, r.Student.Enabled}, []any{exported.Accept, hasStudent})
	}
	o.Set = append(o.Set, "student.enabled=true", "student.length=3")
	require.ErrorContains(t, Train(t.Context(), o), "student.length was")
}

func TestExportFindsMovedDataWithItsUnreadableImages(t *testing.T) {
	o := tinyOptions(t)
	o.Set = append(o.Set, "method=scratch")
	planned, err := planPretraining(t.Context(), o)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(planned.sources.split.Train.Paths()[0], 60))
	require.NoError(t, os.Truncate(planned.sources.split.Validation.Paths()[0], 60))
	require.NoError(t, Train(t.Context(), o))
	moved := filepath.Join(t.TempDir(), "moved")
	require.NoError(t, os.Rename(o.Data, moved))
	again := ExportOptions{Run: o.Out, Out: filepath.Join(t.TempDir(), "bundle"), Streams: o.Streams}
	require.ErrorContains(t, Export(t.Context(), again), "name it with --data")
	again.Data = moved
	require.NoError(t, Export(t.Context(), again))
	want, got := openBundle(t, run.Dir(o.Out).Bundle()), openBundle(t, again.Out)
	require.Equal(t, want.Models[0].Validation, got.Models[0].Validation)
	require.Equal(t, want.SHA256["images-used.bin"], got.SHA256["images-used.bin"])
}

func TestSupervisedPretrainingKeepsTheClassesOfEachSet(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	require.NoError(t, phantom.WriteSet(first, 8, 12))
	require.NoError(t, phantom.WriteSet(second, 8, 12))
	p, err := listSupervised(t.Context(), []string{first, second}, nil, dicomio.Preprocess{})
	require.NoError(t, err)
	require.Len(t, p.paths, 24)
	require.Equal(t, []bool{true, false, false, false}, p.labels[slices.Index(p.paths, first+"/images/0001.png")])
	require.Equal(t, []bool{false, false, false, true}, p.labels[slices.Index(p.paths, second+"/images/0002.png")])
}

func TestTheImagesOfSupervisedPretrainingCountAsTrainedOn(t *testing.T) {
	o, more := tinyOptions(t), t.TempDir()
	require.NoError(t, phantom.WriteSet(more, 20, 12))
	o.Unlabeled, o.Set = []string{more}, append(o.Set, "method=supervised", "supervised.epochs=1")
	require.NoError(t, Train(t.Context(), o))
	uses, err := openBundle(t, run.Dir(o.Out).Bundle()).Uses()
	require.NoError(t, err)
	require.Equal(t, 32+12, uses.Count(bundle.Trained))
}

func TestEveryMethodPretrainsAModelOfHipsOnHips(t *testing.T) {
	o := tinyOptions(t)
	o.Data, o.Unlabeled, o.Recipe = "", []string{t.TempDir()}, "hip-small"
	require.NoError(t, phantom.WriteCHECK(o.Unlabeled[0], 5))
	set, err := dataset.OpenSplit(t.Context(), o.Unlabeled[0], "", 0.2)
	require.NoError(t, err)
	for _, name := range []string{"mae", "supervised"} {
		o.Set = []string{"method=" + name}
		planned, err := planPretraining(t.Context(), o)
		require.NoError(t, err)
		require.NoError(t, planned.do(t.Context(), func(context.Context) error {
			hips := planned.images.pretraining
			require.Equal(t, len(set.Train.Samples), hips.Len(), name)
			for i := 0; i < hips.Len() && planned.plan.Supervised; i++ {
				require.Equal(t, set.Train.Samples[i].Labels, hips.Labels(i))
			}
			return nil
		}))
	}
	o.Recipe = "small"
	require.ErrorContains(t, Pretrain(t.Context(), o), "grades single hips")
}
