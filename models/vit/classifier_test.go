package vit_test

import (
	"math"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/phantom"
)

func TestParameterCountsAreThePapers(t *testing.T) {
	small := vit.Classifier{Encoder: modeltest.ViTS(), Classes: 6}
	require.Equal(t, 21_667_974, modeltest.Count(small.Specs()))
	base := vit.Classifier{Encoder: modeltest.ViTS(), Classes: 14}
	base.Stack = vit.Stack{Width: 768, Depth: 12, Heads: 12}
	require.Equal(t, 85_809_422, modeltest.Count(base.Specs()))
}

func TestPositionsPutTheColumnFirst(t *testing.T) {
	table := vit.Positions(3, 8).Data
	require.Equal(t, make([]float32, 8), table[:8])
	const row, column = 1, 2
	require.InDeltaSlice(t, []float64{
		math.Sin(column), math.Sin(column * 0.01), math.Cos(column), math.Cos(column * 0.01),
		math.Sin(row), math.Sin(row * 0.01), math.Cos(row), math.Cos(row * 0.01),
	}, table[(1+3*row+column)*8:][:8], 1e-7)
}

func TestClassifierAgreesWithTimm(t *testing.T) {
	images := phantom.Series(12, 3)
	for _, pooling := range []vit.Pooling{vit.TokenPooling, vit.MeanPooling} {
		network := vit.Classifier{Encoder: modeltest.Encoder(), Pooling: pooling, Classes: 4}
		set := modeltest.Weights(network.Specs(), 1)
		require.Equal(t, pooling, vit.PoolingOf(set))
		var want map[string][]float32
		oracle.Python(t, "../modeltest/testdata/reference.py",
			map[string]any{"ask": "classify", "weights": set, "images": models.Pixels(images)}, &want)

		for _, name := range []string{"sigmoid", "softmax", "features", "attention"} {
			network.Task = bundle.MultiLabel
			if name == "softmax" {
				network.Task = bundle.MultiClass
			}
			got := modeltest.Compute(t, set, func(p models.Params, inputs []*graph.Node) *graph.Node {
				out := network.Forward(p, inputs[0], nil)
				return map[string]*graph.Node{"sigmoid": out.Scores, "softmax": out.Scores, "features": out.Features, "attention": out.Attention}[name]
			}, models.Batch(images))
			require.InDeltaSlice(t, want[name], got, 1e-5, "%s under %s pooling", name, pooling)
		}
	}
}

func TestADroppedBranchEqualsOneWithZeroOutput(t *testing.T) {
	network := vit.Classifier{Encoder: modeltest.Encoder(), Classes: 4}
	set, images := modeltest.Weights(network.Specs(), 1), phantom.Series(12, 2)
	logits := func(scales [][]float32) []float32 {
		return modeltest.Compute(t, set, func(p models.Params, inputs []*graph.Node) *graph.Node {
			return network.Forward(p, inputs[0], inputs[1]).Logits
		}, models.Batch(images), scales)
	}
	whole := []float32{1, 1, 1, 1, 1, 1}
	before, dropped := logits([][]float32{whole, whole}), logits([][]float32{whole, {1, 1, 1, 0, 1, 1}})
	clear(set["blocks.1.mlp.fc2.weight"].Data)
	clear(set["blocks.1.mlp.fc2.bias"].Data)
	require.InDeltaSlice(t, before[:4], dropped[:4], 1e-6, "the first image keeps its branch")
	require.InDeltaSlice(t, logits([][]float32{whole, whole})[4:], dropped[4:], 1e-6)
	require.Greater(t, math.Abs(float64(before[4]-dropped[4])), 1e-3)
}
