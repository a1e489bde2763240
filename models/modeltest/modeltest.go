// Package modeltest gives tests a small network whose every weight matters.
package modeltest

import (
	"math/rand/v2"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
)

// Encoder has 3 x 3 patches and three unequal channels.
func Encoder() vit.Encoder {
	return vit.Encoder{
		Arch:  vit.Arch{Patch: 4, Stack: vit.Stack{Width: 16, Depth: 3, Heads: 2}},
		Input: dicomio.Preprocess{Size: 12, Resize: 14, Mean: []float64{0.3, 0.45, 0.6}, Std: []float64{0.2, 0.25, 0.4}},
	}
}

// ViTS is the papers' encoder.
func ViTS() vit.Encoder {
	input, _ := dicomio.Preset("imagenet")
	return vit.Encoder{Arch: vit.Arch{Patch: 16, Stack: vit.Stack{Width: 384, Depth: 12, Heads: 6}}, Input: input}
}

// Weights adds noise to the initial values, so that no bias is 0 and no scale is 1.
func Weights(specs []weights.Spec, seed uint64) weights.Set {
	rng := rand.New(rand.NewPCG(seed, 0))
	set := weights.Init(specs, rng)
	for _, name := range set.Names() {
		for i := range set[name].Data {
			set[name].Data[i] += float32(0.2 * rng.NormFloat64())
		}
	}
	return set
}

// Count is the number of values that specs declare.
func Count(specs []weights.Spec) (count int) {
	for _, spec := range specs {
		count += len(weights.Zeros(spec.Shape...).Data)
	}
	return count
}

// Graph builds one result from weights and inputs.
type Graph func(p models.Params, inputs []*graph.Node) *graph.Node

// Compute runs a graph on the CPU.
func Compute(t *testing.T, set weights.Set, fn Graph, inputs ...any) []float32 {
	t.Helper()
	return computeOn(t, models.CPU(), set, fn, inputs...)
}

func computeOn(t *testing.T, backend compute.Backend, set weights.Set, fn Graph, inputs ...any) []float32 {
	t.Helper()
	store, err := models.NewStore(backend, set)
	require.NoError(t, err)
	defer store.Close()
	exec, err := store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node { return []*graph.Node{fn(p, inputs)} })
	require.NoError(t, err)
	values, err := models.Run(exec, inputs...)
	require.NoError(t, err)
	return values
}
