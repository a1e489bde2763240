// Package onnxgraph holds passes over saved ONNX graphs. Each takes the bytes of a file and returns another.
package onnxgraph

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	onnx "github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"
)

// runtimeDomain holds the operators that ONNX Runtime adds to the standard.
const runtimeDomain = "com.microsoft"

// editor is a graph that is being rewritten. A pass emits the new list of nodes, in topological order.
type editor struct {
	*onnx.GraphProto
	producers map[string]*onnx.NodeProto
	constants map[string]*onnx.TensorProto
	emitted   []*onnx.NodeProto
}

// pass lets change emit the nodes of a file anew, and drops whatever no output then needs.
func pass(file []byte, change func(e *editor) error) ([]byte, error) {
	model := &onnx.ModelProto{}
	if err := proto.Unmarshal(file, model); err != nil {
		return nil, err
	}
	e := &editor{GraphProto: model.Graph, producers: map[string]*onnx.NodeProto{}, constants: map[string]*onnx.TensorProto{}}
	for _, node := range e.Node {
		e.producers[node.Output[0]] = node
	}
	for _, tensor := range e.Initializer {
		e.constants[tensor.Name] = tensor
	}
	if err := change(e); err != nil {
		return nil, err
	}
	e.Node, e.ValueInfo = e.emitted, nil // the runtime infers the types and shapes again
	e.prune()

	// The runtime lists all its operator sets in a file that it saves, and an older one would refuse some.
	model.OpsetImport = slices.DeleteFunc(model.OpsetImport, func(set *onnx.OperatorSetIdProto) bool { return set.Domain != "" })
	if slices.ContainsFunc(e.Node, func(node *onnx.NodeProto) bool { return node.Domain == runtimeDomain }) {
		model.OpsetImport = append(model.OpsetImport, &onnx.OperatorSetIdProto{Domain: runtimeDomain, Version: 1})
	}
	model.ProducerName, model.ProducerVersion = "currimae", ""
	return proto.Marshal(model)
}

func (e *editor) prune() {
	needed := map[string]bool{}
	for _, output := range e.Output {
		needed[output.Name] = true
	}
	for _, node := range slices.Backward(e.Node) {
		if needed[node.Output[0]] {
			for _, input := range node.Input {
				needed[input] = true
			}
		}
	}
	e.Node = slices.DeleteFunc(e.Node, func(node *onnx.NodeProto) bool { return !needed[node.Output[0]] })
	e.Initializer = slices.DeleteFunc(e.Initializer, func(t *onnx.TensorProto) bool { return !needed[t.Name] })
}

// behind follows first inputs back from a value through nodes of the given types, and returns the last of
// them, or nil if the graph has another shape there.
func (e *editor) behind(value string, types ...string) (node *onnx.NodeProto) {
	for _, opType := range types {
		if node = e.producers[value]; node.GetOpType() != opType {
			return nil
		}
		value = node.Input[0]
	}
	return node
}

func (e *editor) keep(nodes ...*onnx.NodeProto) { e.emitted = append(e.emitted, nodes...) }

// emit adds a node of the standard domain, and returns it.
func (e *editor) emit(opType, output string, inputs []string, attributes ...*onnx.AttributeProto) *onnx.NodeProto {
	node := &onnx.NodeProto{OpType: opType, Input: inputs, Output: []string{output}, Attribute: attributes}
	e.keep(node)
	return node
}

func intAttribute(name string, value int64) *onnx.AttributeProto {
	return &onnx.AttributeProto{Name: name, Type: onnx.AttributeProto_INT, I: value}
}

// constant adds a tensor of a slice of fixed-size values, and returns its name. No dims make a scalar.
func (e *editor) constant(dataType onnx.TensorProto_DataType, values any, dims ...int64) string {
	raw, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		panic(err) // values is never of a variable size
	}
	name := fmt.Sprintf("constant_%d", len(e.Initializer))
	for e.constants[name] != nil {
		name += "_"
	}
	e.constants[name] = &onnx.TensorProto{Name: name, DataType: int32(dataType), Dims: dims, RawData: raw}
	e.Initializer = append(e.Initializer, e.constants[name])
	return name
}

func (e *editor) vector(values []float32) string {
	return e.constant(onnx.TensorProto_FLOAT, values, int64(len(values)))
}

// floats returns a copy of a float32 constant's values.
func (e *editor) floats(name string) []float32 {
	tensor := e.constants[name]
	values := slices.Grow(slices.Clone(tensor.FloatData), len(tensor.RawData)/4)
	for raw := range slices.Chunk(tensor.RawData, 4) {
		values = append(values, math.Float32frombits(binary.LittleEndian.Uint32(raw)))
	}
	return values
}
