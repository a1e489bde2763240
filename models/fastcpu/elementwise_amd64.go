//go:build linux && goexperiment.simd

package fastcpu

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"

	"github.com/currimae/currimae/models/kernels"
)

// element is an operator that can compute any stretch of its result by itself, and so can be fused.
type element struct {
	kernel kernels.Elementwise
	// repeat, where there is no kernel, is the argument of kernels.Spread.
	repeat int
}

func (f *function) newElement(e element, shape shapes.Shape, inputs ...val) val {
	n := f.newNode(inputs, shape)
	n.element = &e
	return n.outputs[0]
}

// spread broadcasts x, whose lengths along the axes of shape are dims. It returns nil for a broadcast along an axis
// that lies between two of x's own.
func (f *function) spread(x val, dims []int, shape shapes.Shape) val {
	if shapeOf(x).Size() == shape.Size() {
		return view(x, shape, 0)
	}
	first, end := 0, len(dims)
	for end > 0 && dims[end-1] == 1 {
		end--
	}
	for first < end && dims[first] == 1 {
		first++
	}
	if !slices.Equal(dims[first:end], shape.Dimensions[first:end]) {
		return nil
	}
	return f.newElement(element{repeat: product(shape.Dimensions[end:])}, shape, x)
}

func (f *function) BroadcastInDim(x val, shape shapes.Shape, axes []int) (val, error) {
	result, err := f.delegate(func(g fn, in []val) (val, error) { return g.BroadcastInDim(in[0], shape, axes) }, x)
	if err != nil || !areFloats(result) || !slices.IsSorted(axes) {
		return result, err
	}
	dims := slices.Repeat([]int{1}, shape.Rank())
	for i, axis := range axes {
		dims[axis] = shapeOf(x).Dimensions[i]
	}
	if spread := f.spread(x, dims, shape); spread != nil {
		return spread, nil
	}
	return result, nil
}

// fusable returns a function that replaces the wrapped back end's result by kernel's, where that can take the inputs.
func (f *function) fusable(kernel kernels.Elementwise, inputs ...val) func(val, error) (val, error) {
	return func(result val, err error) (val, error) {
		if err != nil || !areFloats(inputs...) {
			return result, err
		}
		var operands []val
		for _, input := range inputs {
			operands = append(operands, f.spread(input, shapeOf(input).Dimensions, shapeOf(result)))
		}
		if slices.Contains(operands, nil) {
			return result, nil
		}
		return f.newElement(element{kernel: kernel}, shapeOf(result), operands...), nil
	}
}

func (f *function) Add(a, b val) (val, error) {
	return f.fusable(kernels.Add, a, b)(f.binary(fn.Add, a, b))
}
func (f *function) Sub(a, b val) (val, error) {
	return f.fusable(kernels.Sub, a, b)(f.binary(fn.Sub, a, b))
}
func (f *function) Mul(a, b val) (val, error) {
	return f.fusable(kernels.Mul, a, b)(f.binary(fn.Mul, a, b))
}
func (f *function) Div(a, b val) (val, error) {
	return f.fusable(kernels.Div, a, b)(f.binary(fn.Div, a, b))
}
func (f *function) Neg(x val) (val, error)  { return f.fusable(kernels.Neg, x)(f.unary(fn.Neg, x)) }
func (f *function) Sqrt(x val) (val, error) { return f.fusable(kernels.Sqrt, x)(f.unary(fn.Sqrt, x)) }

func (f *function) FusedActivation(x val, config compute.ActivationConfig) (val, error) {
	result, err := f.delegate(func(g fn, in []val) (val, error) { return g.FusedActivation(in[0], config) }, x)
	if config.Type != compute.ActivationGelu {
		return result, err
	}
	return f.fusable(kernels.GELU, x)(result, err)
}

func (f *function) FusedActivationVJP(y, x, dy val, config compute.ActivationConfig) (val, error) {
	result, err := f.delegate(func(g fn, in []val) (val, error) { return g.FusedActivationVJP(in[0], in[1], in[2], config) }, y, x, dy)
	if config.Type != compute.ActivationGelu {
		return result, err
	}
	return f.fusable(kernels.GELUBackward, x, dy)(result, err)
}
