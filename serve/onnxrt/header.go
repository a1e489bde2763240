package onnxrt

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers of onnx.proto.
const (
	modelGraph  = 7
	graphOutput = 12
	valueName   = 1
)

// offers reports whether an ONNX file has an output. The binding could tell only by loading the file again.
func offers(model []byte, output string) bool {
	for graph := range fields(model, modelGraph) {
		for value := range fields(graph, graphOutput) {
			for name := range fields(value, valueName) {
				if string(name) == output {
					return true
				}
			}
		}
	}
	return false
}

// fields yields the messages or strings that a message holds under a number. It ends at any damage, which the
// runtime then reports.
func fields(message []byte, wanted protowire.Number) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := message; len(rest) > 0; {
			number, kind, length := protowire.ConsumeField(rest)
			if length < 0 {
				return
			}
			if number == wanted && kind == protowire.BytesType {
				value, _ := protowire.ConsumeBytes(rest[protowire.SizeTag(number):])
				if !yield(value) {
					return
				}
			}
			rest = rest[length:]
		}
	}
}
