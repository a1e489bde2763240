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
	return pass(members[0], func(e *editor) error {
		e.onlyScores()
		e.Initializer = nil
		var scores []string
		for i, file := range members {
			member := &onnx.ModelProto{}
			if err := proto.Unmarshal(file, member); err != nil {
				return err
			}
			prefix := fmt.Sprintf("member%d/", i+1)
			addPrefix(member.Graph, prefix)
			e.keep(member.Graph.Node...)
			e.Initializer = append(e.Initializer, member.Graph.Initializer...)
			scores = append(scores, prefix+bundle.OutputScores)
		}
		e.emit("Mean", bundle.OutputScores, scores)
		return nil
	})
}

func (e *editor) onlyScores() {
	e.Output = slices.DeleteFunc(e.Output, func(v *onnx.ValueInfoProto) bool { return v.Name != bundle.OutputScores })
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
}
