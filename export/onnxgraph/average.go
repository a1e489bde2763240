package onnxgraph

import (
	"errors"
	"fmt"
	"math"
	"slices"

	onnx "github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"

	"github.com/currimae/currimae/models/bundle"
)

// Average joins the files of single networks into one whose only output is the mean of their scores.
func Average(members [][]byte) ([]byte, error) {
	size := 0
	for _, member := range members {
		size += len(member)
	}
	if size > math.MaxInt32 {
		return nil, errors.New("its members are too large for one ONNX file, which holds at most 2 GiB")
	}
	return pass(members[0], func(model *onnx.ModelProto) error {
		joined := &onnx.GraphProto{Name: "ensemble", Input: model.Graph.Input}
		joined.Output = slices.DeleteFunc(model.Graph.Output, func(v *onnx.ValueInfoProto) bool { return v.Name != bundle.OutputScores })
		mean := &onnx.NodeProto{Name: "mean", OpType: "Mean", Output: []string{bundle.OutputScores}}
		for i, file := range members {
			member := &onnx.ModelProto{}
			if err := proto.Unmarshal(file, member); err != nil {
				return err
			}
			prefix := fmt.Sprintf("member%d/", i+1)
			addPrefix(member.Graph, prefix)
			joined.Node = append(joined.Node, member.Graph.Node...)
			joined.Initializer = append(joined.Initializer, member.Graph.Initializer...)
			joined.ValueInfo = append(joined.ValueInfo, member.Graph.ValueInfo...)
			mean.Input = append(mean.Input, prefix+bundle.OutputScores)
		}
		joined.Node = append(joined.Node, mean)
		model.Graph = joined
		return nil
	})
}

// addPrefix renames everything in graph but the image, which the members share.
func addPrefix(graph *onnx.GraphProto, prefix string) {
	rename := func(name *string) {
		if *name != "" && *name != bundle.InputImage {
			*name = prefix + *name
		}
	}
	for _, node := range graph.Node {
		rename(&node.Name)
		for _, names := range [][]string{node.Input, node.Output} {
			for i := range names {
				rename(&names[i])
			}
		}
	}
	for _, tensor := range graph.Initializer {
		rename(&tensor.Name)
	}
	for _, value := range graph.ValueInfo {
		rename(&value.Name)
	}
}
