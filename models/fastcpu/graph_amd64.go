//go:build linux && goexperiment.simd

package fastcpu

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/notimplemented"
	"github.com/gomlx/compute/shapes"

	"github.com/currimae/currimae/models/kernels"
)

// storage is the memory of a parameter, a constant or a node's result.
type storage struct {
	id, size int
	constant []byte
	// What follows is set by compiling.
	returned bool
	// lastReader counts steps. offset is a place in the workspace, for a result that is not returned.
	lastReader, offset int
}

// value is a tensor in the graph. Several may view one storage.
type value struct {
	*storage
	shape shapes.Shape
	start int
}

func (v *value) bytes() int  { return int(v.shape.ByteSize()) }
func (v *value) whole() bool { return v.bytes() == v.size }

// node is one operator. It has either run or element.
type node struct {
	inputs, outputs []*value
	run             func(scratch *kernels.Scratch, in, out [][]byte) error
	element         *element
	// inPlace says that an output may take the memory of an input of its own size.
	inPlace bool
}

// function records a graph.
type function struct {
	notimplemented.Function
	backend    *backend
	builder    *builder
	storages   []*storage
	nodes      []*node
	names      []string
	parameters []*value
	results    []*value
}

type builder struct {
	notimplemented.Builder
	name string
	main *function
}

func (b *backend) Builder(name string) compute.Builder {
	main := &function{backend: b}
	main.ErrFn = func(op compute.OpType) error { return fmt.Errorf("%s on %s: %w", op, b, compute.ErrNotImplemented) }
	main.builder = &builder{Builder: notimplemented.Builder{ErrFn: main.ErrFn}, name: name, main: main}
	return main.builder
}

func (b *builder) Name() string                                  { return b.name }
func (b *builder) Main() compute.Function                        { return b.main }
func (b *builder) OpShape(v compute.Value) (shapes.Shape, error) { return b.main.Shape(v) }
func (b *builder) DeviceAssignment(...compute.DeviceNum) error   { return nil }

func (f *function) Builder() compute.Builder                    { return f.builder }
func (f *function) Shape(v compute.Value) (shapes.Shape, error) { return shapeOf(v), nil }

func shapeOf(v compute.Value) shapes.Shape { return v.(*value).shape }

func (f *function) newValue(shape shapes.Shape) *value {
	memory := &storage{id: len(f.storages), size: int(shape.ByteSize()), lastReader: -1}
	f.storages = append(f.storages, memory)
	return &value{storage: memory, shape: shape}
}

func (f *function) newNode(inputs []compute.Value, outputs ...shapes.Shape) *node {
	n := &node{}
	for _, input := range inputs {
		n.inputs = append(n.inputs, input.(*value))
	}
	for _, shape := range outputs {
		n.outputs = append(n.outputs, f.newValue(shape))
	}
	f.nodes = append(f.nodes, n)
	return n
}

// kernel adds a node whose tensors are all float32.
func (f *function) kernel(run func(s *kernels.Scratch, in, out [][]float32), inputs []compute.Value, outputs ...shapes.Shape) []*value {
	n := f.newNode(inputs, outputs...)
	n.run = func(scratch *kernels.Scratch, in, out [][]byte) error {
		all := allFloats(in, out)
		run(scratch, all[:len(in)], all[len(in):])
		return nil
	}
	return n.outputs
}

func allFloats(in, out [][]byte) [][]float32 {
	all := make([][]float32, 0, len(in)+len(out))
	for _, bytes := range slices.Concat(in, out) {
		all = append(all, floats(bytes))
	}
	return all
}

// areFloats reports whether kernels can take the values.
func areFloats(values ...compute.Value) bool {
	return !slices.ContainsFunc(values, func(v compute.Value) bool {
		return v == nil || shapeOf(v).DType != dtypes.Float32 || shapeOf(v).Size() == 0
	})
}

func (f *function) Parameter(name string, shape shapes.Shape, _ *compute.ShardingSpec) (compute.Value, error) {
	v := f.newValue(shape)
	f.names, f.parameters = append(f.names, name), append(f.parameters, v)
	return v, nil
}

func (f *function) Constant(flat any, dims ...int) (compute.Value, error) {
	v := f.newValue(shapes.Make(dtypes.FromGoType(reflect.TypeOf(flat).Elem()), dims...))
	v.constant = cloneFlat(flat)
	return v, nil
}

// Return gives each result a storage of its own.
func (f *function) Return(outputs []compute.Value, _ []*compute.ShardingSpec) error {
	for _, output := range outputs {
		v := output.(*value)
		isParameter := slices.ContainsFunc(f.parameters, func(p *value) bool { return p.storage == v.storage })
		if v.returned || !v.whole() || v.constant != nil || isParameter {
			v = f.join(v.shape, 1, v)
		}
		v.returned = true
		f.results = append(f.results, v)
	}
	return nil
}
