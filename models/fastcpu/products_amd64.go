//go:build linux && goexperiment.simd

package fastcpu

import (
	"slices"

	"github.com/gomlx/compute"

	"github.com/currimae/currimae/models/kernels"
)

// DotGeneral multiplies two stacks of float32 matrices as they lie, where the wrapped back end would copy and transpose
// them. Every other product is that back end's.
func (f *function) DotGeneral(a val, aContracting, aBatch []int, b val, bContracting, bBatch []int, config compute.DotGeneralConfig) (val, error) {
	result, err := f.delegate(func(g fn, in []val) (val, error) {
		return g.DotGeneral(in[0], aContracting, aBatch, in[1], bContracting, bBatch, config)
	}, a, b)
	isStack := func(x val, contracting, batch []int) bool {
		return shapeOf(x).Rank() == 3 && len(contracting) == 1 && slices.Equal(batch, []int{0})
	}
	if err != nil || !areFloats(a, b, result) || !isStack(a, aContracting, aBatch) || !isStack(b, bContracting, bBatch) {
		return result, err
	}
	matrix := func(x val, values []float32, index int, transposed bool) kernels.Matrix {
		m := kernels.Rows(values[index*product(shapeOf(x).Dimensions[1:]):], shapeOf(x).Dim(2))
		if transposed {
			return m.Transposed()
		}
		return m
	}
	shape := shapeOf(result)
	return f.kernel(func(s *kernels.Scratch, in, out [][]float32) {
		for i := range shape.Dim(0) {
			s.Multiply(kernels.Product{
				Into: matrix(result, out[0], i, false), Left: matrix(a, in[0], i, aContracting[0] == 1), Right: matrix(b, in[1], i, bContracting[0] == 2),
				Rows: shape.Dim(1), Cols: shape.Dim(2), Depth: shapeOf(a).Dim(aContracting[0]),
			})
		}
	}, []val{a, b}, shape)[0], nil
}
