// Package servetest makes bundles of tiny real ONNX networks, and images to score with them.
package servetest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/currimae/currimae/models/bundle"
)

// Size is the side of the networks' input.
const Size = 8

// Flaw is something wrong with a network.
type Flaw int

// The flaws.
const (
	Sound        Flaw = iota
	NaNForBlack       // gives NaN for an image that is all black
	ScaleByBatch      // divides by the brightest pixel of the whole batch, as dynamic int8 does
	NoActivation      // gives logits
)

// Network is one linear layer and an activation. Its attention is its input times Seed+1.
type Network struct {
	Seed    uint64
	Task    bundle.Task
	Classes int
	Flaw    Flaw
}

// weights are [Size*Size, Classes].
func (n Network) weights() []float32 {
	random := rand.New(rand.NewPCG(n.Seed, 0))
	weights := make([]float32, Size*Size*n.Classes)
	for index := range weights {
		weights[index] = random.Float32() - 0.5
	}
	return weights
}

// Scores computes in Go what a sound network gives for one input.
func (n Network) Scores(input []float32) []float64 {
	scores := make([]float64, n.Classes)
	for index, weight := range n.weights() {
		scores[index%n.Classes] += float64(weight * input[index/n.Classes])
	}
	var sum float64
	for class, logit := range scores {
		scores[class] = math.Exp(logit)
		sum += scores[class]
	}
	for class, odds := range scores {
		if n.Task == bundle.MultiLabel {
			sum = 1 + odds
		}
		scores[class] = odds / sum
	}
	return scores
}

// ONNX is the network's file.
func (n Network) ONNX(t testing.TB) []byte {
	nodes := []*protos.NodeProto{node("Flatten", "pixels", bundle.InputImage)}
	switch n.Flaw {
	case NaNForBlack:
		nodes = append(nodes, node("GlobalMaxPool", "peak", bundle.InputImage), node("Flatten", "peaks", "peak"),
			node("Div", "scaled", "pixels", "peaks"), node("Mul", "input", "scaled", "peaks"))
	case ScaleByBatch:
		nodes = append(nodes, node("ReduceMax", "peak", "pixels"), node("Div", "input", "pixels", "peak"))
	default:
		nodes = append(nodes, node("Identity", "input", "pixels"))
	}
	activation := map[bundle.Task]string{bundle.MultiLabel: "Sigmoid", bundle.MultiClass: "Softmax"}[n.Task]
	if n.Flaw == NoActivation {
		activation = "Identity"
	}
	file, err := proto.Marshal(&protos.ModelProto{
		IrVersion:   10,
		OpsetImport: []*protos.OperatorSetIdProto{{Version: 21}},
		Graph: &protos.GraphProto{
			Name: "linear",
			Node: append(nodes, node("MatMul", "logits", "input", "weights"), node(activation, bundle.OutputScores, "logits"),
				node("Mul", "weighed", bundle.InputImage, "gain"), node("Squeeze", bundle.OutputAttention, "weighed", "channel")),
			Initializer: []*protos.TensorProto{{
				Name: "weights", DataType: int32(protos.TensorProto_FLOAT), Dims: []int64{Size * Size, int64(n.Classes)}, FloatData: n.weights(),
			}, {
				Name: "gain", DataType: int32(protos.TensorProto_FLOAT), FloatData: []float32{float32(n.Seed + 1)},
			}, {
				Name: "channel", DataType: int32(protos.TensorProto_INT64), Dims: []int64{1}, Int64Data: []int64{1},
			}},
			Input:  []*protos.ValueInfoProto{batchOf(bundle.InputImage, 1, Size, Size)},
			Output: []*protos.ValueInfoProto{batchOf(bundle.OutputScores, int64(n.Classes)), batchOf(bundle.OutputAttention, Size, Size)},
		},
	})
	require.NoError(t, err)
	return file
}

func node(operator, output string, inputs ...string) *protos.NodeProto {
	return &protos.NodeProto{OpType: operator, Input: inputs, Output: []string{output}}
}

func batchOf(name string, lengths ...int64) *protos.ValueInfoProto {
	shape := []*protos.TensorShapeProto_Dimension{{Value: &protos.TensorShapeProto_Dimension_DimParam{DimParam: "batch"}}}
	for _, length := range lengths {
		shape = append(shape, &protos.TensorShapeProto_Dimension{Value: &protos.TensorShapeProto_Dimension_DimValue{DimValue: length}})
	}
	return &protos.ValueInfoProto{Name: name, Type: &protos.TypeProto{Value: &protos.TypeProto_TensorType{
		TensorType: &protos.TypeProto_Tensor{ElemType: int32(protos.TensorProto_FLOAT), Shape: &protos.TensorShapeProto{Dim: shape}},
	}}}
}
