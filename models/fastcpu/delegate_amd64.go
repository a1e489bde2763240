//go:build linux && goexperiment.simd

package fastcpu

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"

	"github.com/currimae/currimae/models/kernels"
)

// Short names, for the many signatures that follow.
type (
	fn  = compute.Function
	val = compute.Value
)

// delegateAll adds a node that runs op as a computation of its own on the wrapped back end, which also checks the
// inputs and gives the shapes of the results. Inputs and results may be nil.
func (f *function) delegateAll(op func(g fn, in []val) ([]val, error), inputs ...val) ([]val, error) {
	wrapped := f.backend.Backend
	inner := wrapped.Builder("operator")
	var present []val
	parameters := make([]val, len(inputs))
	for i, input := range inputs {
		if input == nil {
			continue
		}
		parameter, err := inner.Main().Parameter(fmt.Sprint("x", i), shapeOf(input), nil)
		if err != nil {
			return nil, err
		}
		parameters[i], present = parameter, append(present, input)
	}
	results, err := op(inner.Main(), parameters)
	if err != nil {
		return nil, err
	}
	n := f.newNode(present)
	var returned []val
	for i, result := range results {
		if result == nil {
			continue
		}
		shape, err := inner.OpShape(result)
		if err != nil {
			return nil, err
		}
		output := f.newValue(shape)
		returned, n.outputs, results[i] = append(returned, result), append(n.outputs, output), output
	}
	compiled := sync.OnceValues(func() (compute.Executable, error) {
		if err := inner.Main().Return(returned, nil); err != nil {
			return nil, err
		}
		return inner.Compile()
	})
	n.run = func(_ *kernels.Scratch, in, out [][]byte) error {
		executable, err := compiled()
		if err != nil {
			return err
		}
		return runWrapped(wrapped, executable, n, in, out)
	}
	return results, nil
}

func (f *function) delegate(op func(g fn, in []val) (val, error), inputs ...val) (val, error) {
	results, err := f.delegateAll(func(g fn, in []val) ([]val, error) {
		result, err := op(g, in)
		return []val{result}, err
	}, inputs...)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

func runWrapped(wrapped compute.Backend, executable compute.Executable, n *node, in, out [][]byte) (err error) {
	inputs, donate := make([]compute.Buffer, len(in)), make([]bool, len(in))
	for i, input := range n.inputs {
		if inputs[i], err = wrapped.BufferFromFlatData(0, flatOf(in[i], input.shape), input.shape); err != nil {
			return err
		}
		donate[i] = true
	}
	results, err := executable.Execute(inputs, donate, 0)
	for i, result := range results {
		err = errors.Join(err, result.ToFlatData(flatOf(out[i], n.outputs[i].shape)), result.Finalize())
	}
	return err
}

func flatOf(bytes []byte, shape shapes.Shape) any {
	return dtypes.UnsafeAnySliceFromBytes(unsafe.Pointer(unsafe.SliceData(bytes)), shape.DType, shape.Size())
}

func (f *function) unary(op func(fn, val) (val, error), x val) (val, error) {
	return f.delegate(func(g fn, in []val) (val, error) { return op(g, in[0]) }, x)
}

func (f *function) binary(op func(fn, val, val) (val, error), a, b val) (val, error) {
	return f.delegate(func(g fn, in []val) (val, error) { return op(g, in[0], in[1]) }, a, b)
}

func (f *function) withInts(op func(fn, val, ...int) (val, error), x val, ints []int) (val, error) {
	return f.delegate(func(g fn, in []val) (val, error) { return op(g, in[0], ints...) }, x)
}
