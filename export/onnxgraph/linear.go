package onnxgraph

import (
	"errors"
	"slices"

	onnx "github.com/gomlx/compute-onnx/support/protos"
)

// ErrNoBlocks means that a graph has no transformer block, and so nothing that the reduced precisions change.
var ErrNoBlocks = errors.New("the network has no transformer blocks")

// linear is a MatMul of tokens by constant weights [inputs,outputs], and the Add of its bias.
type linear struct {
	product, sum    *onnx.NodeProto
	input, bias     string
	inputs, outputs int
}

func (l linear) weights() string { return l.product.Input[1] }

// blockLinears finds the linear layers of the transformer blocks.
// It leaves out those that are little work and where rounding costs most: the patch map, whose input is not
// centred, and the layers after the last block has sliced out the pooled tokens, which feed the head directly.
func (e *editor) blockLinears() (found []linear) {
	pastFirstNorm, pooled := false, map[string]bool{}
	for _, node := range e.Node {
		pastFirstNorm = pastFirstNorm || node.OpType == "LayerNormalization"
		pooled[node.Output[0]] = node.OpType == "Slice" || slices.ContainsFunc(node.Input, func(input string) bool { return pooled[input] })
		product := e.behind(node.Output[0], "Add", "MatMul")
		if !pastFirstNorm || pooled[node.Output[0]] || product == nil || e.constants[node.Input[1]] == nil {
			continue
		}
		if weights := e.constants[product.Input[1]]; weights != nil {
			found = append(found, linear{
				product: product, sum: node, input: product.Input[0], bias: node.Input[1],
				inputs: int(weights.Dims[0]), outputs: int(weights.Dims[1]),
			})
		}
	}
	return found
}
