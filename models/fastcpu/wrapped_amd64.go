//go:build linux && goexperiment.simd

package fastcpu

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// The operators that always go to the wrapped back end. One that is missing here fails by name when a graph is built.

func (f *function) Abs(x val) (val, error)      { return f.unary(fn.Abs, x) }
func (f *function) Erf(x val) (val, error)      { return f.unary(fn.Erf, x) }
func (f *function) Exp(x val) (val, error)      { return f.unary(fn.Exp, x) }
func (f *function) Log(x val) (val, error)      { return f.unary(fn.Log, x) }
func (f *function) Log1p(x val) (val, error)    { return f.unary(fn.Log1p, x) }
func (f *function) Logistic(x val) (val, error) { return f.unary(fn.Logistic, x) }
func (f *function) Rsqrt(x val) (val, error)    { return f.unary(fn.Rsqrt, x) }
func (f *function) Sign(x val) (val, error)     { return f.unary(fn.Sign, x) }
func (f *function) Tanh(x val) (val, error)     { return f.unary(fn.Tanh, x) }

func (f *function) Max(a, b val) (val, error)            { return f.binary(fn.Max, a, b) }
func (f *function) Min(a, b val) (val, error)            { return f.binary(fn.Min, a, b) }
func (f *function) Equal(a, b val) (val, error)          { return f.binary(fn.Equal, a, b) }
func (f *function) NotEqual(a, b val) (val, error)       { return f.binary(fn.NotEqual, a, b) }
func (f *function) LessThan(a, b val) (val, error)       { return f.binary(fn.LessThan, a, b) }
func (f *function) LessOrEqual(a, b val) (val, error)    { return f.binary(fn.LessOrEqual, a, b) }
func (f *function) GreaterThan(a, b val) (val, error)    { return f.binary(fn.GreaterThan, a, b) }
func (f *function) GreaterOrEqual(a, b val) (val, error) { return f.binary(fn.GreaterOrEqual, a, b) }

func (f *function) ReduceSum(x val, axes ...int) (val, error) {
	return f.withInts(fn.ReduceSum, x, axes)
}
func (f *function) ReduceMax(x val, axes ...int) (val, error) {
	return f.withInts(fn.ReduceMax, x, axes)
}
func (f *function) Reverse(x val, axes ...int) (val, error) { return f.withInts(fn.Reverse, x, axes) }
func (f *function) Transpose(x val, axes ...int) (val, error) {
	return f.withInts(fn.Transpose, x, axes)
}

func (f *function) ConvertDType(x val, dtype dtypes.DType) (val, error) {
	return f.delegate(func(g fn, in []val) (val, error) { return g.ConvertDType(in[0], dtype) }, x)
}

func (f *function) Iota(shape shapes.Shape, axis int) (val, error) {
	return f.delegate(func(g fn, _ []val) (val, error) { return g.Iota(shape, axis) })
}

func (f *function) Where(condition, onTrue, onFalse val) (val, error) {
	return f.delegate(func(g fn, in []val) (val, error) { return g.Where(in[0], in[1], in[2]) }, condition, onTrue, onFalse)
}

func (f *function) FusedSoftmax(x val, axis int) (val, error) {
	return f.delegate(func(g fn, in []val) (val, error) { return g.FusedSoftmax(in[0], axis) }, x)
}

func (f *function) Gather(x, indices val, indexAxis int, offsetAxes, collapsed, indexMap, sizes []int, sorted bool) (val, error) {
	return f.delegate(func(g fn, in []val) (val, error) {
		return g.Gather(in[0], in[1], indexAxis, offsetAxes, collapsed, indexMap, sizes, sorted)
	}, x, indices)
}

func (f *function) ScatterSum(x, indices, updates val, indexAxis int, windowAxes, inserted, indexMap []int, sorted, unique bool) (val, error) {
	return f.delegate(func(g fn, in []val) (val, error) {
		return g.ScatterSum(in[0], in[1], in[2], indexAxis, windowAxes, inserted, indexMap, sorted, unique)
	}, x, indices, updates)
}

func (f *function) ConvGeneral(x, kernel val, axes compute.ConvolveAxesConfig, strides []int, paddings [][2]int,
	inputDilations, kernelDilations []int, channelGroups, batchGroups int) (val, error) {
	return f.delegate(func(g fn, in []val) (val, error) {
		return g.ConvGeneral(in[0], in[1], axes, strides, paddings, inputDilations, kernelDilations, channelGroups, batchGroups)
	}, x, kernel)
}

func (f *function) ReduceWindow(x val, reduction compute.ReduceOpType, window, strides, inputDilations, windowDilations []int, paddings [][2]int) (val, error) {
	return f.delegate(func(g fn, in []val) (val, error) {
		return g.ReduceWindow(in[0], reduction, window, strides, inputDilations, windowDilations, paddings)
	}, x)
}

func (f *function) SelectAndScatterMax(x, source val, window, strides []int, paddings [][2]int) (val, error) {
	return f.delegate(func(g fn, in []val) (val, error) {
		return g.SelectAndScatterMax(in[0], in[1], window, strides, paddings)
	}, x, source)
}
