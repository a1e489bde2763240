package fastcpu_test

import (
	"math/rand/v2"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/mae"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/phantom"
)

func accelerated(t *testing.T, precision string) compute.Backend {
	backend, err := models.Open(models.DeviceCPU, precision)
	require.NoError(t, err)
	if backend.Name() != "fastcpu" {
		t.Skip("the processor lacks AVX-512")
	}
	return backend
}

// requireAgreement compares with the wrapped back end in float64. Inputs after the images are not tensors,
// which a run would free.
func requireAgreement(t *testing.T, specs []weights.Spec, loss modeltest.Graph, size, images int, more any) {
	set := weights.Init(specs, rand.New(rand.NewPCG(1, 1)))
	for name, noise := range modeltest.Weights(specs, 2) {
		for i, value := range noise.Data {
			set[name].Data[i] += value / 10
		}
	}
	wide := func(x *graph.Node) *graph.Node {
		if x.DType().IsFloat() {
			return graph.ConvertDType(x, dtypes.Float64)
		}
		return x
	}
	want := modeltest.Gradients(t, models.Portable(models.FP32), set, func(p models.Params, inputs []*graph.Node) *graph.Node {
		value := loss(func(name string) *graph.Node { return wide(p(name)) }, []*graph.Node{wide(inputs[0]), wide(inputs[1])})
		return graph.ConvertDType(value, dtypes.Float32)
	}, models.Batch(phantom.Series(size, images)), more)
	for precision, limit := range map[string]float64{models.FP32: 1e-5, models.BF16: modeltest.BF16Error} {
		got := modeltest.Gradients(t, accelerated(t, precision), set, loss, models.Batch(phantom.Series(size, images)), more)
		worst, name := modeltest.WorstError(t, want, got)
		t.Log(precision, name, worst)
		require.Less(t, worst, limit, "%s, %s", precision, name)
	}
}

// The images have enough tokens to be skipped, and drop branches first, last, side by side and all at once.
func TestClassifiersAgreeWithTheWrappedBackEnd(t *testing.T) {
	scales := [][]float32{{0, 1, 0, 1, 1, 0}, {1, 0, 0, 1.25, 0, 1}, {1.25, 0, 0, 1, 1, 1}, {0, 1, 0, 1, 1, 1.5}}
	for pooling, stack := range map[vit.Pooling]vit.Stack{vit.TokenPooling: {Width: 48, Depth: 3, Heads: 2}, vit.MeanPooling: {Width: 80, Depth: 3, Heads: 2}} {
		network := vit.Classifier{Encoder: modeltest.Encoder(), Pooling: pooling, Classes: 3}
		network.Input.Size, network.Stack = 32, stack
		requireAgreement(t, network.Specs(), func(p models.Params, inputs []*graph.Node) *graph.Node {
			return graph.ReduceAllMean(graph.Square(graph.OneMinus(network.Forward(p, inputs[0], inputs[1]).Logits)))
		}, 32, len(scales), scales)
	}
}

func TestAutoencodersAgreeWithTheWrappedBackEnd(t *testing.T) {
	network := mae.MAE{Encoder: modeltest.Encoder(), Decoder: vit.Stack{Width: 32, Depth: 2, Heads: 4}}
	network.Input.Size, network.Stack = 28, vit.Stack{Width: 64, Depth: 2, Heads: 1}
	rng, orders := rand.New(rand.NewPCG(1, 1)), make([][]int32, 3)
	for i := range orders {
		for _, patch := range rng.Perm(network.Patches()) {
			orders[i] = append(orders[i], int32(patch))
		}
	}
	requireAgreement(t, network.Specs(), func(p models.Params, inputs []*graph.Node) *graph.Node {
		return network.Loss(p, inputs[0], inputs[1], 19)
	}, 28, len(orders), orders)
}
