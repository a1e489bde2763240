package conv

import (
	"math/rand/v2"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/weights"
)

type convolver func(x, kernel, bias *graph.Node, w Window) *graph.Node

func operands(images, height, width, inputs, outputs, size int) weights.Set {
	return weights.Init([]weights.Spec{
		{Name: "x", Shape: []int{images, height, width, inputs}, Fill: weights.Normal(1)},
		{Name: "kernel", Shape: []int{outputs, inputs, size, size}, Fill: weights.Normal(0.1)},
		{Name: "bias", Shape: []int{outputs}, Fill: weights.Normal(1)},
	}, rand.New(rand.NewPCG(1, 1)))
}

// withGradients lays the result and its three gradients end to end.
func withGradients(convolve convolver, w Window) func(models.Params, []*graph.Node) *graph.Node {
	return func(p models.Params, _ []*graph.Node) *graph.Node {
		y := convolve(p("x"), p("kernel"), p("bias"), w)
		all := append(autodiff.Gradient(graph.ReduceAllSum(graph.Mul(y, y)), p("x"), p("kernel"), p("bias")), y)
		for i := range all {
			all[i] = graph.Reshape(all[i], -1)
		}
		return graph.Concatenate(all, 0)
	}
}

// computed is modeltest.Compute, which imports this package by way of the transformer's stem.
func computed(t *testing.T, set weights.Set, fn func(models.Params, []*graph.Node) *graph.Node, input any) ([]float32, error) {
	store, err := models.NewStore(models.CPU(), set)
	require.NoError(t, err)
	defer store.Close()
	exec, err := store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node { return []*graph.Node{fn(p, inputs)} })
	require.NoError(t, err)
	return models.Run(exec, input)
}

func TestProductsEqualTheOperator(t *testing.T) {
	for _, w := range []Window{{1, 1, 0}, {1, 2, 0}, {3, 1, 1}, {3, 2, 1}, {3, 2, 0}, {3, 3, 0}, {7, 2, 3}} {
		set := operands(2, 7, 8, 3, 5, w.Size)
		want, err := computed(t, set, withGradients(byOperator, w), float32(0))
		require.NoError(t, err)
		got, err := computed(t, set, withGradients(byProduct, w), float32(0))
		require.NoError(t, err)
		require.InDeltaSlice(t, want, got, 1e-3, "%v", w)
	}
}

func TestOneValueForEachChannelCannotTrain(t *testing.T) {
	layer := Layer{Name: "conv", Norm: "bn", Inputs: 1, Outputs: 2, Window: Window{Size: 1, Stride: 1}}
	_, err := computed(t, weights.Init(layer.Specs(), rand.New(rand.NewPCG(1, 1))), func(p models.Params, inputs []*graph.Node) *graph.Node {
		return layer.Apply(NewPass(p, true), inputs[0])
	}, [][][][]float32{{{{1}}}})
	require.ErrorContains(t, err, "larger micro-batch")
}

// BenchmarkConvolve is a layer of ResNet-34's second stage, forwards and backwards.
func BenchmarkConvolve(b *testing.B) {
	for name, convolve := range map[string]convolver{"operator": byOperator, "product": byProduct} {
		b.Run(name, func(b *testing.B) {
			store, err := models.NewStore(models.CPU(), operands(8, 28, 28, 128, 128, 3))
			require.NoError(b, err)
			defer store.Close()
			exec, err := store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
				return []*graph.Node{withGradients(convolve, Window{3, 1, 1})(p, inputs)}
			})
			require.NoError(b, err)
			for b.Loop() {
				_, err := models.Run(exec, float32(0))
				require.NoError(b, err)
			}
		})
	}
}
