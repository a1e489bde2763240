//go:build linux && goexperiment.simd

package fastcpu

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"

	"github.com/currimae/currimae/models/kernels"
)

// Like most operators here, these first ask the wrapped back end for the result, to have its checks and its shape.
// Where they then give one of their own, nothing reads that node, and compiling drops it.

func view(x val, shape shapes.Shape, offset int) *value {
	return &value{storage: x.(*value).storage, shape: shape, start: x.(*value).start + offset}
}

func product(dims []int) int {
	size := 1
	for _, length := range dims {
		size *= length
	}
	return size
}

func (f *function) Identity(x val) (val, error) { return x, nil }

func (f *function) Reshape(x val, dims ...int) (val, error) {
	result, err := f.withInts(fn.Reshape, x, dims)
	if err != nil {
		return nil, err
	}
	return view(x, shapeOf(result), 0), nil
}

// onlyAxis returns the one axis along which two shapes differ.
func onlyAxis(a, b shapes.Shape) (axis int, ok bool) {
	for axis = range a.Dimensions {
		if a.Dimensions[axis] != b.Dimensions[axis] {
			return axis, slices.Equal(a.Dimensions[axis+1:], b.Dimensions[axis+1:])
		}
	}
	return 0, false
}

func (f *function) Slice(x val, starts, limits, strides []int) (val, error) {
	result, err := f.delegate(func(g fn, in []val) (val, error) { return g.Slice(in[0], starts, limits, strides) }, x)
	if err != nil || !areFloats(result) {
		return result, err
	}
	from, to := shapeOf(x), shapeOf(result)
	axis, ok := onlyAxis(from, to)
	if !ok || slices.ContainsFunc(strides, func(stride int) bool { return stride != 1 }) {
		return result, nil
	}
	rows, skip := product(from.Dimensions[:axis]), starts[axis]*product(from.Dimensions[axis+1:])
	if rows == 1 {
		return view(x, to, 4*skip), nil
	}
	return f.kernel(func(_ *kernels.Scratch, in, out [][]float32) {
		inStep, outStep := len(in[0])/rows, len(out[0])/rows
		for row := range rows {
			copy(out[0][row*outStep:][:outStep], in[0][row*inStep+skip:])
		}
	}, []val{x}, to)[0], nil
}

func (f *function) Pad(x, fill val, axes ...compute.PadAxis) (val, error) {
	result, err := f.delegate(func(g fn, in []val) (val, error) { return g.Pad(in[0], in[1], axes...) }, x, fill)
	if err != nil || !areFloats(x) {
		return result, err
	}
	from, to := shapeOf(x), shapeOf(result)
	axis, ok := onlyAxis(from, to)
	if !ok || slices.ContainsFunc(axes, func(a compute.PadAxis) bool { return a.Start < 0 || a.End < 0 || a.Interior != 0 }) {
		return result, nil
	}
	rows, skip := product(from.Dimensions[:axis]), axes[axis].Start*product(from.Dimensions[axis+1:])
	return f.kernel(func(_ *kernels.Scratch, in, out [][]float32) {
		inStep, outStep := len(in[0])/rows, len(out[0])/rows
		for row := range rows {
			padded := out[0][row*outStep:][:outStep]
			kernels.Spread(padded[:skip], in[1], outStep+kernels.Lanes, 0)
			copy(padded[skip:], in[0][row*inStep:][:inStep])
			kernels.Spread(padded[skip+inStep:], in[1], outStep+kernels.Lanes, 0)
		}
	}, []val{x, fill}, to)[0], nil
}

func (f *function) Concatenate(axis int, parts ...val) (val, error) {
	result, err := f.delegate(func(g fn, in []val) (val, error) { return g.Concatenate(axis, in...) }, parts...)
	if err != nil || !areFloats(result) {
		return result, err
	}
	return f.join(shapeOf(result), product(shapeOf(result).Dimensions[:axis]), parts...), nil
}

// join copies the first row of each part, then the second of each, and so on.
func (f *function) join(shape shapes.Shape, rows int, parts ...val) *value {
	n := f.newNode(parts, shape)
	n.run = func(_ *kernels.Scratch, in, out [][]byte) error {
		rest := out[0]
		for row := range rows {
			for _, part := range in {
				step := len(part) / rows
				rest = rest[copy(rest, part[row*step:][:step]):]
			}
		}
		return nil
	}
	return n.outputs[0]
}
