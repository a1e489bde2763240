// Package onnxgraph holds passes over saved ONNX graphs.
package onnxgraph

import (
	"slices"

	onnx "github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"
)

// pass applies change to the graph of an ONNX file.
func pass(file []byte, change func(model *onnx.ModelProto) error) ([]byte, error) {
	model := &onnx.ModelProto{}
	if err := proto.Unmarshal(file, model); err != nil {
		return nil, err
	}
	if err := change(model); err != nil {
		return nil, err
	}
	prune(model.Graph)
	return proto.Marshal(model)
}

// prune removes what no output depends on. Nodes are in topological order, as ONNX requires.
func prune(graph *onnx.GraphProto) {
	needed := map[string]bool{}
	for _, output := range graph.Output {
		needed[output.Name] = true
	}
	unneeded := func(node *onnx.NodeProto) bool {
		return !slices.ContainsFunc(node.Output, func(name string) bool { return name != "" && needed[name] })
	}
	for _, node := range slices.Backward(graph.Node) {
		if !unneeded(node) {
			for _, input := range node.Input {
				needed[input] = true
			}
		}
	}
	graph.Node = slices.DeleteFunc(graph.Node, unneeded)
	graph.Initializer = slices.DeleteFunc(graph.Initializer, func(t *onnx.TensorProto) bool { return !needed[t.Name] })
	graph.ValueInfo = slices.DeleteFunc(graph.ValueInfo, func(v *onnx.ValueInfoProto) bool { return !needed[v.Name] })
}

// Tidy drops the operator sets that no node uses, which ONNX Runtime lists in every file that it saves,
// and which an older runtime would refuse.
func Tidy(file []byte) ([]byte, error) {
	return pass(file, func(model *onnx.ModelProto) error {
		model.ProducerName, model.ProducerVersion = "currimae", ""
		model.OpsetImport = slices.DeleteFunc(model.OpsetImport, func(set *onnx.OperatorSetIdProto) bool {
			return !slices.ContainsFunc(model.Graph.Node, func(node *onnx.NodeProto) bool { return node.Domain == set.Domain })
		})
		return nil
	})
}
