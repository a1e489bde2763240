package mae_test

import (
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/mae"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/phantom"
)

func TestParameterCountsAreThePapers(t *testing.T) {
	network := mae.MAE{Encoder: modeltest.ViTS(), Decoder: vit.Stack{Width: 128, Depth: 2, Heads: 16}}
	require.Equal(t, 22_135_296, modeltest.Count(network.Specs()))
	require.Equal(t, 21_590_016, modeltest.Count(network.EncoderSpecs()))
	network.Decoder.Width = 512
	require.Equal(t, 28_487_424, modeltest.Count(network.Specs()))
}

func TestVisiblePatches(t *testing.T) {
	network := mae.MAE{Encoder: modeltest.ViTS()}
	for percent, visible := range map[int]int{60: 78, 70: 58, 80: 39, 90: 19} {
		require.Equal(t, visible, network.Visible(percent))
	}
	network.Input.Size = 160
	require.Equal(t, 20, network.Visible(80), "floating point would give 19 of these 100")
}

// The reference restores the patches' order and runs every token through every block, as the paper does.
func TestLossAndGradientsAgreeWithPyTorch(t *testing.T) {
	network := mae.MAE{Encoder: modeltest.Encoder(), Decoder: vit.Stack{Width: 8, Depth: 2, Heads: 2}}
	set, images := modeltest.Weights(network.Specs(), 1), phantom.Series(12, 2)
	orders := [][]int32{{4, 0, 7, 2, 8, 1, 3, 6, 5}, {8, 5, 1, 0, 3, 7, 6, 2, 4}}
	var byPrecision map[string]map[string][]float32
	oracle.Python(t, "../modeltest/testdata/reference.py",
		map[string]any{"ask": "autoencode", "weights": set, "images": models.Pixels(images), "orders": orders, "visible": 3}, &byPrecision)
	answers := byPrecision[models.FP32]

	loss := func(p models.Params, inputs []*graph.Node) *graph.Node {
		return network.Loss(p, inputs[0], inputs[1], 3)
	}
	for kind, backend := range modeltest.Backends(t, models.FP32) {
		got := modeltest.Gradients(t, backend, set, loss, models.Batch(images), orders)
		require.Len(t, answers, len(got))
		for name := range got {
			require.InDeltaSlice(t, answers[name], got[name], 1e-5, "%s, %s", kind, name)
		}
	}
	// In bf16, the yardstick is how far PyTorch's autocast moves its own gradients. Rounding in other places is
	// another draw of the same noise, which may well be half as large again.
	autocast, _ := modeltest.WorstError(t, answers, byPrecision[models.BF16])
	for kind, backend := range modeltest.Backends(t, models.BF16) {
		worst, name := modeltest.WorstError(t, answers, modeltest.Gradients(t, backend, set, loss, models.Batch(images), orders))
		t.Logf("%s: %.3g, and PyTorch %.3g", kind, worst, autocast)
		require.Less(t, worst, 1.5*autocast, "%s, %s", kind, name)
		require.Greater(t, worst, 1e-4, "%s does not round", kind)
	}
}
