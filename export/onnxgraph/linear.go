package onnxgraph

import (
	onnx "github.com/gomlx/compute-onnx/support/protos"
)

// linear is a MatMul of tokens by constant weights [inputs,outputs], and the Add of its bias.
type linear struct {
	product, sum    *onnx.NodeProto
	input, bias     string
	inputs, outputs int
}

func (l linear) weights() string { return l.product.Input[1] }

// blockLinears finds the linear layers of the transformer blocks.
// The patch map is left out: it is little work, and its input is not centred, so rounding costs most there.
func (e *editor) blockLinears() (found []linear) {
	pastFirstNorm := false
	for _, node := range e.Node {
		pastFirstNorm = pastFirstNorm || node.OpType == "LayerNormalization"
		product := e.behind(node.Output[0], "Add", "MatMul")
		if !pastFirstNorm || product == nil || e.constants[node.Input[1]] == nil {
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
