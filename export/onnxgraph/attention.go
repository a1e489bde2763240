package onnxgraph

import (
	onnx "github.com/gomlx/compute-onnx/support/protos"
)

// FuseAttention replaces each softmax(q·k)·v, with the reshaping around it, by the runtime's MultiHeadAttention.
// It leaves alone the one whose softmax is also read for the attention map.
func FuseAttention(file []byte, heads int) ([]byte, error) {
	return pass(file, func(e *editor) error {
		readers := map[string]int{}
		for _, node := range e.Node {
			for _, input := range node.Input {
				readers[input]++
			}
		}
		for _, node := range e.Node {
			inputs, softmax := e.attentionBehind(node.Output[0])
			if inputs == nil || readers[softmax] > 1 {
				e.keep(node)
				continue
			}
			// The usual scale is in the weights of the queries already.
			scale := &onnx.AttributeProto{Name: "scale", Type: onnx.AttributeProto_FLOAT, F: 1}
			e.emit("MultiHeadAttention", node.Output[0], inputs, intAttribute("num_heads", int64(heads)), scale).Domain = runtimeDomain
		}
		return nil
	})
}

// attentionBehind returns the queries, keys and values [batch,tokens,width] of an attention that ends in value.
func (e *editor) attentionBehind(value string) (inputs []string, softmax string) {
	mix := e.behind(value, "Reshape", "Transpose", "MatMul")
	match := e.behind(value, "Reshape", "Transpose", "MatMul", "Softmax", "MatMul")
	if match == nil {
		return nil, ""
	}
	for _, perHead := range []string{match.Input[0], match.Input[1], mix.Input[1]} {
		split := e.behind(perHead, "Transpose", "Reshape")
		if split == nil {
			return nil, ""
		}
		inputs = append(inputs, split.Input[0])
	}
	return inputs, mix.Input[0]
}
