package trainer

import (
	"reflect"
	"runtime"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/phantom"
)

// The network is large enough for GoMLX to share an operator among cores, where it may.
func TestStepsGiveTheSameBitsOnAnyNumberOfCores(t *testing.T) {
	network := vit.Classifier{Encoder: modeltest.Encoder(), Classes: 3}
	network.Input.Size, network.Stack = 32, vit.Stack{Width: 64, Depth: 2, Heads: 2}
	optimiser := AdamW{Betas: [2]float64{0.9, 0.99}, Rule: func(string, []int) Rule { return Rule{RateScale: 1, WeightDecay: 0.05} }}
	loss := func(p models.Params, inputs []*graph.Node) *graph.Node {
		return graph.ReduceAllMean(graph.Square(network.Forward(p, inputs[0], nil).Logits))
	}
	images := phantom.Series(32, 40)
	train := func(backend compute.Backend, cores int) State {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		trainer, err := New(backend, Minimise(network.Specs(), loss), State{Weights: modeltest.Weights(network.Specs(), 1)}, optimiser, cores)
		require.NoError(t, err)
		defer trainer.Close()
		for _, parts := range []int{5, 1, 2} {
			var batch []MicroBatch
			for part := range parts {
				batch = append(batch, MicroBatch{Images: 8, Inputs: []any{models.Batch(images[8*part:][:8])}})
			}
			_, err := trainer.Step(t.Context(), batch, 1e-3)
			require.NoError(t, err)
		}
		state, err := trainer.State()
		require.NoError(t, err)
		return state
	}
	for kind, backend := range modeltest.Backends(t, models.FP32) {
		want := train(backend, 1)
		for _, cores := range []int{2, 3} {
			require.True(t, reflect.DeepEqual(want, train(backend, cores)), "%s, %d cores", kind, cores)
		}
	}
}
