package baseline

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/trainer"
)

func tinySetup() method.Setup {
	encoder := modeltest.Encoder()
	setup := method.Setup{Model: method.Model{Kind: method.ViT, Arch: encoder.Arch}, Preprocess: encoder.Input}
	setup.Pretrain.Decoder = vit.Stack{Width: 8, Depth: 1, Heads: 1}
	return setup
}

func classifierWeights(setup method.Setup, pooling vit.Pooling) weights.Set {
	setup.Finetune.Pooling = pooling
	return modeltest.Weights(setup.Classifier(network.Signature{Input: setup.Preprocess, Classes: 9}).Specs(), 1)
}

func TestOnlyWhatAFileMayLackStaysFresh(t *testing.T) {
	setup := tinySetup()
	for _, c := range []struct {
		set   weights.Set
		fresh []string
	}{
		{classifierWeights(setup, vit.TokenPooling), nil},
		{classifierWeights(setup, vit.MeanPooling), []string{"norm.weight", "norm.bias"}},
		{modeltest.Weights(setup.Autoencoder().Specs(), 1), []string{"pos_embed"}},
	} {
		want := c.set["blocks.1.mlp.fc1.weight"]
		encoder, fresh, err := adapt(c.set, encoderOf(setup))
		require.NoError(t, err)
		require.Equal(t, c.fresh, fresh)
		require.Equal(t, want, encoder["blocks.1.mlp.fc1.weight"])
		require.NotContains(t, encoder, "head.weight")
	}
	for cause, spoil := range map[string]func(weights.Set){
		`"norm.bias" is missing`:           func(s weights.Set) { delete(s, "norm.bias") },
		`"blocks.0.ls1.gamma" is not used`: func(s weights.Set) { s["blocks.0.ls1.gamma"] = weights.Zeros(16) },
		`"cls_token" has shape`:            func(s weights.Set) { s["cls_token"] = weights.Zeros(1, 1, 32) },
		`proj.weight" has shape`:           func(s weights.Set) { s["patch_embed.proj.weight"] = weights.Zeros(16, 3, 2, 2) },
		"not a class token and a square":   func(s weights.Set) { s["pos_embed"] = weights.Zeros(1, 16, 16) },
	} {
		set := classifierWeights(setup, vit.TokenPooling)
		spoil(set)
		_, _, err := adapt(set, encoderOf(setup))
		require.ErrorContains(t, err, cause)
	}
}

func TestChannelsAreSummedOrShared(t *testing.T) {
	colour := weights.Tensor{Shape: []int{2, 3, 1, 2}, Data: []float32{1, 2, 3, 4, 5, 6, 0, 0, 3, 0, 0, 6}}
	grey := withChannels(colour, 1)
	require.Equal(t, weights.Tensor{Shape: []int{2, 1, 1, 2}, Data: []float32{9, 12, 3, 6}}, grey)
	require.Equal(t, []float32{3, 4, 3, 4, 3, 4, 1, 2, 1, 2, 1, 2}, withChannels(grey, 3).Data)
}

func TestPositionsAreResizedAsByPyTorch(t *testing.T) {
	table := modeltest.Weights([]weights.Spec{{Name: "table", Shape: []int{1, 1 + 14*14, 4}}}, 1)["table"]
	grids := []int{1, 8, 24}
	var want [][]float32
	oracle.Python(t, "testdata/resize.py", map[string]any{"table": table, "grids": grids}, &want)
	for i, grid := range grids {
		got, err := resizePositions(table, []int{1, 1 + grid*grid, 4})
		require.NoError(t, err)
		require.InDeltaSlice(t, want[i], got.Data, 1e-5)
	}
}

func TestATransformerFromScratchStartsSmallAndLearnsInEveryLayer(t *testing.T) {
	setup := tinySetup()
	classifier := Scratch{}.Plan(setup).Classifier(network.Signature{Input: setup.Preprocess, Classes: 20})
	start := weights.Init(classifier.Specs(), trainer.Random(1))
	for _, name := range []string{"pos_embed", "blocks.0.attn.qkv.weight", "head.weight"} {
		var variance float64
		for _, value := range start[name].Data {
			variance += float64(value*value) / float64(len(start[name].Data))
		}
		require.InDelta(t, 0.02, math.Sqrt(variance), 0.004, name)
		require.Zero(t, classifier.Below(name))
	}
}
