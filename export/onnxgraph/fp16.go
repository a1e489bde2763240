package onnxgraph

import (
	"slices"

	onnx "github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/compute/dtypes/float16"
)

// Halve makes the blocks' linear layers, GELU and attention compute in float16.
// The residual sums, the norms, the patch map and the head stay in float32.
func Halve(file []byte) ([]byte, error) {
	return halve(file, func(e *editor, node *onnx.NodeProto, inputs []string) {
		e.emit(node.OpType, half(node.Output[0]), inputs, node.Attribute...).Domain = node.Domain
	})
}

// MimicHalve rounds every value that Halve holds in float16, but computes in float32. It is what a CPU can
// measure: given Halve's file, the runtime there would skip the rounding between operators.
func MimicHalve(file []byte) ([]byte, error) {
	return halve(file, func(e *editor, node *onnx.NodeProto, inputs []string) {
		result := node.Output[0] + "/exact"
		for i, input := range inputs {
			inputs[i] = e.cast(input, result+"/"+input, onnx.TensorProto_FLOAT)
		}
		e.emit(node.OpType, result, inputs, node.Attribute...).Domain = node.Domain
		e.cast(result, half(node.Output[0]), onnx.TensorProto_FLOAT16)
	})
}

// halve has compute emit each chosen node, from float16 inputs to the float16 twin of its output.
func halve(file []byte, compute func(e *editor, node *onnx.NodeProto, inputs []string)) ([]byte, error) {
	return pass(file, func(e *editor) error {
		chosen, twins := map[*onnx.NodeProto]bool{}, map[string]string{}
		for _, layer := range e.blockLinears() {
			chosen[layer.product], chosen[layer.sum] = true, true
		}
		if len(chosen) == 0 {
			return ErrNoBlocks
		}
		for _, node := range e.Node {
			if !chosen[node] && node.OpType != "Gelu" && node.OpType != "MultiHeadAttention" {
				e.keep(node)
				continue
			}
			inputs := slices.Clone(node.Input)
			for i, input := range inputs {
				if twins[input] == "" {
					twins[input] = e.toHalf(input)
				}
				inputs[i] = twins[input]
			}
			compute(e, node, inputs)
			output := node.Output[0]
			twins[output] = half(output)
			e.cast(half(output), output, onnx.TensorProto_FLOAT) // pruned unless a float32 node reads it
		}
		return nil
	})
}

func half(name string) string { return name + "/fp16" }

func (e *editor) toHalf(name string) string {
	if e.constants[name] == nil {
		return e.cast(name, half(name), onnx.TensorProto_FLOAT16)
	}
	var bits []uint16
	for _, value := range e.floats(name) {
		bits = append(bits, float16.FromFloat32(value).Bits())
	}
	return e.constant(onnx.TensorProto_FLOAT16, bits, e.constants[name].Dims...)
}

func (e *editor) cast(input, output string, to onnx.TensorProto_DataType) string {
	e.emit("Cast", output, []string{input}, intAttribute("to", int64(to)))
	return output
}
