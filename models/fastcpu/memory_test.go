package fastcpu_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/weights"
)

const rows, cols = 6, 101

// randomStep derives a tensor [rows,cols] from two others, through the views, broadcasts and scalars that fusion
// and the reuse of memory must get right. No step lets values grow much.
func randomStep(rng *rand.Rand, a, b, scalar *graph.Node) *graph.Node {
	axis := rng.IntN(2)
	length := a.Shape().Dim(axis)
	cut := 1 + rng.IntN(length-1)
	part := func(x *graph.Node, first, end int) *graph.Node {
		return graph.SliceAxis(x, axis, graph.AxisRange(first, end))
	}
	switch rng.IntN(11) {
	case 0:
		return graph.Add(a, b)
	case 1:
		return graph.Mul(a, graph.MulScalar(scalar, rng.Float64()))
	case 2:
		return graph.Sub(a, part(b, cut, cut+1))
	case 3:
		return graph.Div(a, graph.Sqrt(graph.OnePlus(graph.Square(b))))
	case 4:
		return graph.Concatenate([]*graph.Node{graph.Neg(part(a, cut, length)), part(b, 0, cut)}, axis)
	case 5:
		padding := make([]graph.PadAxis, 2)
		padding[axis] = graph.PadAxis{Start: cut / 2, End: cut - cut/2}
		return graph.Pad(part(a, cut, length), scalar, padding...)
	case 6:
		return graph.Reshape(graph.Neg(graph.Reshape(a, cols, rows)), rows, cols)
	case 7:
		return graph.BroadcastToDims(part(a, cut, cut+1), rows, cols)
	case 8:
		return graph.BroadcastToDims(scalar, rows, cols)
	case 9:
		return graph.Tanh(a)
	default:
		return graph.Sub(a, graph.Reshape(graph.Slice(b, graph.AxisElem(1), graph.AxisElem(cut))))
	}
}

// Each graph overwrites most of its own inputs, twice over.
func TestRandomUpdatesAgreeWithTheWrappedBackEnd(t *testing.T) {
	var specs []weights.Spec
	for i := range 4 {
		specs = append(specs, weights.Spec{Name: fmt.Sprint("w", i), Shape: []int{rows, cols}})
	}
	run := func(backend compute.Backend, seed uint64) map[string][]float32 {
		store, err := models.NewStore(backend, modeltest.Weights(specs, seed))
		require.NoError(t, err)
		defer store.Close()
		exec, err := store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
			rng := rand.New(rand.NewPCG(seed, 0))
			var known []*graph.Node
			for _, spec := range specs {
				known = append(known, p(spec.Name))
			}
			pick := func() *graph.Node { return known[max(rng.IntN(len(known)), rng.IntN(len(known)))] }
			for range 1 + rng.IntN(14) {
				known = append(known, randomStep(rng, pick(), pick(), inputs[0]))
			}
			for _, spec := range specs[1:] {
				store.Assign(spec.Name, pick())
			}
			return []*graph.Node{pick()}
		})
		require.NoError(t, err)
		results := map[string][]float32{}
		for _, name := range []string{"first", "second"} {
			results[name], err = models.Run(exec, float32(0.7))
			require.NoError(t, err)
		}
		set, err := store.Read(specs)
		require.NoError(t, err)
		for name, tensor := range set {
			results[name] = tensor.Data
		}
		return results
	}
	own, wrapped := accelerated(t, models.FP32), models.Portable(models.FP32)
	for seed := range uint64(300) {
		worst, name := modeltest.WorstError(t, run(wrapped, seed), run(own, seed))
		require.Less(t, worst, 1e-5, "seed %d, %s", seed, name)
	}
}
