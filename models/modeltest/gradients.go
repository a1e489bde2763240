package modeltest

import (
	"math"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/weights"
)

// BF16Error bounds the relative error of a gradient in bf16. One rounding is off by up to 2^-8, a gradient passes
// through some dozens of them, and their errors add up as a random walk: 2^-8 times the root of 64.
const BF16Error = 1.0 / 32

// Backends are this processor's back end and the portable one, by name.
func Backends(t *testing.T, precision string) map[string]compute.Backend {
	t.Helper()
	own, err := models.Open(models.DeviceCPU, precision)
	require.NoError(t, err)
	return map[string]compute.Backend{"own": own, "portable": models.Portable(precision)}
}

// Gradients returns the gradient of loss for each weight, and its value under the name "loss".
func Gradients(t *testing.T, backend compute.Backend, set weights.Set, loss Graph, inputs ...any) map[string][]float32 {
	t.Helper()
	values := computeOn(t, backend, set, func(p models.Params, inputs []*graph.Node) *graph.Node {
		value := loss(p, inputs)
		var nodes []*graph.Node
		for _, name := range set.Names() {
			nodes = append(nodes, p(name))
		}
		flat := []*graph.Node{graph.Reshape(value, 1)}
		for _, gradient := range autodiff.Gradient(value, nodes...) {
			flat = append(flat, graph.Reshape(gradient, -1))
		}
		return graph.Concatenate(flat, 0)
	}, inputs...)
	gradients := map[string][]float32{"loss": values[:1]}
	values = values[1:]
	for _, name := range set.Names() {
		gradients[name], values = values[:len(set[name].Data)], values[len(set[name].Data):]
	}
	return gradients
}

// WorstError is the largest distance between a tensor of got and its namesake in want, over the length of the latter.
func WorstError(t *testing.T, want, got map[string][]float32) (worst float64, worstName string) {
	t.Helper()
	require.Len(t, got, len(want))
	for name, values := range want {
		require.Len(t, got[name], len(values), name)
		var distance, length float64
		for i, value := range values {
			distance, length = distance+math.Pow(float64(got[name][i]-value), 2), length+math.Pow(float64(value), 2)
		}
		require.False(t, math.IsNaN(distance), name)
		if relative := math.Sqrt(distance / length); relative > worst {
			worst, worstName = relative, name
		}
	}
	return worst, worstName
}
