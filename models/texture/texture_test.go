package texture

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/glcm"
)

func TestSoftMatrixIsTheHardOneOnWholeLevels(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct{ side, levels int }{{2, 2}, {5, 4}, {16, 16}, {33, 32}} {
		var grey []float32
		var want []float64
		for range 3 {
			img := image.NewGray(image.Rect(0, 0, c.side, c.side))
			for i := range img.Pix {
				level := rng.IntN(c.levels)
				img.Pix[i], grey = uint8(level*256/c.levels), append(grey, float32(level)/float32(c.levels-1))
			}
			want = append(want, glcm.Of(img, c.levels).Shares...)
		}
		matrices := func(_ models.Params, inputs []*graph.Node) *graph.Node { return Matrices(inputs[0], c.levels) }
		got := modeltest.Compute(t, nil, matrices, tensors.FromFlatDataAndDimensions(grey, 3, c.side, c.side))
		require.InDeltaSlice(t, want, got, 1e-7, "%+v", c)
	}
}

func TestGradientIsTheSlopeOfTheDistance(t *testing.T) {
	const levels, step = 16, 1e-7
	rng := rand.New(rand.NewPCG(2, 2))
	set := weights.Set{"regions": weights.Zeros(2, 5, 5), "targets": weights.Zeros(2, 5, 5)}
	for _, name := range set.Names() {
		for i := range set[name].Data {
			set[name].Data[i] = 1.2*rng.Float32() - 0.1 // some are clamped
		}
	}
	// Central differences, in float64.
	slopes := modeltest.Compute(t, set, func(p models.Params, _ []*graph.Node) *graph.Node {
		regions, targets := graph.ConvertDType(p("regions"), dtypes.Float64), graph.ConvertDType(p("targets"), dtypes.Float64)
		var slopes []*graph.Node
		for i := range 50 {
			nudge := make([]float64, 50)
			nudge[i] = step
			by := graph.Reshape(graph.Const(regions.Graph(), nudge), 2, 5, 5)
			rise := graph.Sub(Distance(graph.Add(regions, by), targets, levels), Distance(graph.Sub(regions, by), targets, levels))
			slopes = append(slopes, graph.DivScalar(rise, 2*step))
		}
		return graph.ConvertDType(graph.Stack(slopes, 0), dtypes.Float32)
	}, float32(0))
	require.Greater(t, slices.Max(slopes), float32(1e-2))
	require.Contains(t, slopes, float32(0))

	distance := func(p models.Params, _ []*graph.Node) *graph.Node {
		return Distance(p("regions"), p("targets"), levels)
	}
	for name, backend := range modeltest.Backends(t, models.FP32) {
		gradients := modeltest.Gradients(t, backend, set, distance, float32(0))
		require.InDeltaSlice(t, slopes, gradients["regions"], 1e-6, name)
		require.Equal(t, make([]float32, 50), gradients["targets"], name)
	}
}
