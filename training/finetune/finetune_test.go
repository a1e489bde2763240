package finetune

import (
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/augment"
	"github.com/currimae/currimae/training/cache/cachetest"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/trainer"
)

func transformer(encoder vit.Encoder, task bundle.Task, classes int, dropPath float64) network.ViT {
	return network.ViT{Classifier: vit.Classifier{Encoder: encoder, Task: task, Classes: classes}, DropPath: dropPath}
}

func TestLayerRatesAndDecay(t *testing.T) {
	classifier := transformer(modeltest.ViTS(), bundle.MultiLabel, 6, 0)
	optimiser := Settings{Settings: trainer.Settings{WeightDecay: 0.05}, LayerDecay: 0.55}.optimiser(classifier)
	rules := map[string]trainer.Rule{}
	for _, spec := range classifier.Specs() {
		rules[spec.Name] = optimiser.Rule(spec.Name, spec.Shape)
	}
	for name, want := range map[string]struct{ power, decay float64 }{
		"cls_token": {13, 0}, "pos_embed": {13, 0}, "patch_embed.proj.weight": {13, 0.05}, "patch_embed.proj.bias": {13, 0},
		"blocks.0.attn.qkv.weight": {12, 0.05}, "blocks.1.norm1.weight": {11, 0}, "blocks.11.mlp.fc2.weight": {1, 0.05},
		"norm.weight": {0, 0}, "head.weight": {0, 0.05}, "head.bias": {0, 0},
	} {
		require.Equal(t, trainer.Rule{RateScale: math.Pow(0.55, want.power), WeightDecay: want.decay}, rules[name], name)
	}
}

func TestDropPathGrowsWithDepthAndKeepsTheMean(t *testing.T) {
	const draws = 20000
	rng, dropped, mean := rand.New(rand.NewPCG(1, 1)), make([]float64, 24), make([]float64, 24)
	for range draws {
		for branch, scale := range transformer(modeltest.ViTS(), bundle.MultiLabel, 6, 0.2).Draw(rng) {
			mean[branch] += float64(scale) / draws
			if scale == 0 {
				dropped[branch] += 1.0 / draws
			}
		}
	}
	require.Zero(t, dropped[1])
	for branch := range dropped {
		require.InDelta(t, 0.2*float64(branch/2)/11, dropped[branch], 0.01)
		require.InDelta(t, 1, mean[branch], 0.015)
	}
}

type labelled struct {
	trainer.InMemory
	labels [][]bool
}

func (l labelled) Labels(i int) []bool { return l.labels[i] }

func TestPositiveWeights(t *testing.T) {
	labels := labelled{phantom.Series(1, 4), [][]bool{{true, false, true}, {false, false, true}, {false, false, true}, {false, false, true}}}
	require.Equal(t, []float32{3, 1, 1}, positiveWeights(labels, true))
	require.Equal(t, []float32{1, 1, 1}, positiveWeights(labels, false))
}

func TestValidationCost(t *testing.T) {
	logits, labels := []float32{2, 0, 1, -200}, [][]bool{{true, false}, {false, true}}
	require.Equal(t, 1.0, validationCost(bundle.MultiClass, logits, labels))
	require.InDelta(t, (0.126928+0.693147+1.313262+200)/2, validationCost(bundle.MultiLabel, logits, labels), 1e-6)
}

// tinyJob shows every image whole in every step.
func tinyJob(task bundle.Task) Job {
	data := labelled{phantom.Series(12, 5), [][]bool{{true, false}, {false, true}, {false, true}, {true, false}, {false, true}}}
	return Job{
		Settings: Settings{
			Settings:   trainer.Settings{Epochs: 3, Batch: 5, MicroBatch: 2, BaseRate: 0.5, Betas: [2]float64{0.9, 0.99}, WeightDecay: 0.05},
			LayerDecay: 0.55, BalanceLabels: true, Keep: keepLast, Augment: augment.Policy{MinArea: 1},
		},
		Backend: models.CPU(), Network: transformer(modeltest.Encoder(), task, 2, 0),
		Train: data, Validation: data, Progress: io.Discard,
	}
}

func TestThreeStepsAgreeWithPyTorch(t *testing.T) {
	for _, task := range []bundle.Task{bundle.MultiLabel, bundle.MultiClass} {
		job := tinyJob(task)
		start := modeltest.Weights(job.Network.Specs(), 1)
		var want map[string][]float32
		oracle.Python(t, "../../models/modeltest/testdata/reference.py", map[string]any{
			"ask": "finetune", "task": task, "weights": start, "images": models.Pixels(job.Train.(labelled).InMemory), "labels": job.Train.(labelled).labels,
			"rates": []float64{job.Rate(0, 3), job.Rate(1, 3), job.Rate(2, 3)},
		}, &want)
		result, err := job.Run(t.Context(), "test", start, trainer.Resume{})
		require.NoError(t, err)
		for name, got := range result.Best {
			if strings.HasSuffix(name, "qkv.bias") {
				// Softmax ignores the keys' bias. Its gradient is rounding noise, which Adam scales up to a full step.
				copy(got.Data[16:32], want[name][16:32])
			}
			// The same befalls single values whose gradient is near 0, so the mean is what must be tight.
			var mean float64
			for i, value := range got.Data {
				mean += math.Abs(float64(value-want[name][i])) / float64(len(got.Data))
			}
			require.Less(t, mean, 1e-6, "%s %s", task, name)
		}
	}
}

func TestTheBestEpochIsKeptAndTheEarliestWinsTies(t *testing.T) {
	job := tinyJob(bundle.MultiLabel)
	job.Keep, job.BalanceLabels, job.BaseRate, job.Epochs = keepBest, false, 0.05, 4
	kept := func() int {
		result, err := job.Run(t.Context(), "test", nil, trainer.Resume{})
		require.NoError(t, err)
		return result.History.BestEpoch
	}
	require.Equal(t, 4, kept(), "the loss on the training images falls to the end")
	job.Validation = labelled{phantom.Series(12, 5), slices.Repeat([][]bool{{true, false}}, 5)}
	require.Equal(t, 1, kept(), "the loss on contrary labels rises")
	job.Network = tinyJob(bundle.MultiClass).Network
	require.Equal(t, 1, kept(), "accuracy stays where it is")
}

func TestValidationCountsEveryImageOnce(t *testing.T) {
	job := tinyJob(bundle.MultiLabel)
	data := labelled{phantom.Series(12, 55), slices.Repeat(job.Train.(labelled).labels, 11)}
	job.Validation = data
	store, err := models.NewStore(job.Backend, modeltest.Weights(job.Network.Specs(), 1))
	require.NoError(t, err)
	defer store.Close()
	fromFloats, err := store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
		return []*graph.Node{job.Network.Forward(p, inputs[0], network.Mode{}).Logits}
	})
	require.NoError(t, err)
	logits, err := models.Run(fromFloats, models.Batch(data.InMemory))
	require.NoError(t, err)
	validate, err := job.validator(store)
	require.NoError(t, err)
	cost, err := validate(t.Context())
	require.NoError(t, err)
	require.InDelta(t, validationCost(bundle.MultiLabel, logits, data.labels)/55, cost, 1e-6)
}

func BenchmarkInput(b *testing.B) {
	job := Job{
		Settings: Settings{DropPath: 0.2, Augment: augment.Policy{MinArea: 0.08, Flip: true, Operations: 2, Magnitude: 6}},
		Network:  transformer(modeltest.ViTS(), bundle.MultiLabel, 1, 0.2),
	}
	job.Train = cachetest.Phantoms(b, Custom{}.ViewFor(job.Network.Describe().Input))
	cachetest.Time(b, job.Inputs)
}
