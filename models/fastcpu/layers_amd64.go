//go:build linux && goexperiment.simd

package fastcpu

import (
	"iter"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"

	"github.com/currimae/currimae/models/kernels"
)

// skippableRows is the size from which leaving an image out of a product pays for packing the weights once more.
const skippableRows = 32

// images yields the stretches of rows that hold anything but zeros, with false, and the others, with true. An image
// is all zeros in a branch that DropPath drops, and then a linear layer has nothing to multiply.
func images(values []float32, shape shapes.Shape) iter.Seq2[[2]int, bool] {
	rows := shape.Size() / shape.Dim(-1)
	count := shape.Dim(0)
	if rows/count < skippableRows || shape.Rank() == 1 {
		count = 1
	}
	size := len(values) / count
	return func(yield func([2]int, bool) bool) {
		first, wasZero := 0, kernels.IsZero(values[:size])
		for image := 1; image <= count; image++ {
			if image < count && kernels.IsZero(values[image*size:][:size]) == wasZero {
				continue
			}
			if !yield([2]int{first * rows / count, image * rows / count}, wasZero) {
				return
			}
			first, wasZero = image, !wasZero
		}
	}
}

// isLinear reports whether a dense layer is PyTorch's, in float32.
func isLinear(x, weight, bias val, config compute.DenseConfig) bool {
	return areFloats(x, weight, bias) && shapeOf(weight).Rank() == 2 && shapeOf(bias).Size() == shapeOf(weight).Dim(0) &&
		config == compute.DenseConfig{WeightLayout: compute.DenseLayoutOutputsInput}
}

// mapRows sets each row of out to start plus the same row of in times right.
func (b *backend) mapRows(s *kernels.Scratch, out, start, in []float32, shape shapes.Shape, right kernels.Matrix) {
	depth, cols := shape.Dim(-1), len(start)
	for rows, zero := range images(in, shape) {
		into := out[rows[0]*cols : rows[1]*cols]
		if zero {
			kernels.Spread(into, start, 1, 0)
			continue
		}
		s.Multiply(kernels.Product{
			Into: kernels.Rows(into, cols), Start: kernels.Rows(start, 0), Left: kernels.Rows(in[rows[0]*depth:], depth), Right: right,
			Rows: rows[1] - rows[0], Cols: cols, Depth: depth, BFloat16: b.bfloat16,
		})
	}
}

func (f *function) FusedDense(x, weight, bias val, config compute.DenseConfig) (val, error) {
	y, err := f.delegate(func(g fn, in []val) (val, error) { return g.FusedDense(in[0], in[1], in[2], config) }, x, weight, bias)
	if err != nil || !isLinear(x, weight, bias, config) {
		return y, err
	}
	return f.kernel(func(s *kernels.Scratch, in, out [][]float32) {
		f.backend.mapRows(s, out[0], in[2], in[0], shapeOf(x), kernels.Rows(in[1], shapeOf(x).Dim(-1)).Transposed())
	}, []val{x, weight, bias}, shapeOf(y))[0], nil
}

// FusedDenseVJP makes two nodes, since the first layer of a network has no use for dx.
func (f *function) FusedDenseVJP(x, weight, bias, y, dy val, config compute.DenseConfig) (dx, dWeight, dBias val, err error) {
	if !isLinear(x, weight, bias, config) {
		return three(f.delegateAll(func(g fn, in []val) ([]val, error) {
			return list(g.FusedDenseVJP(in[0], in[1], in[2], in[3], in[4], config))
		}, x, weight, bias, y, dy))
	}
	outputs, inputs := shapeOf(weight).Dim(0), shapeOf(weight).Dim(1)
	zeros := make([]float32, inputs)
	ofWeights := f.kernel(func(s *kernels.Scratch, in, out [][]float32) {
		clear(out[1])
		p := kernels.Product{Into: kernels.Rows(out[0], inputs), Rows: outputs, Cols: inputs, BFloat16: f.backend.bfloat16}
		for rows, zero := range images(in[1], shapeOf(dy)) {
			if !zero {
				gradient := in[1][rows[0]*outputs : rows[1]*outputs]
				p.Left, p.Right, p.Depth = kernels.Rows(gradient, outputs).Transposed(), kernels.Rows(in[0][rows[0]*inputs:], inputs), rows[1]-rows[0]
				s.Multiply(p)
				kernels.AddRows(out[1], gradient)
				p.Start = p.Into
			}
		}
		if p.Start.Data == nil {
			clear(out[0])
		}
	}, []val{x, dy}, shapeOf(weight), shapeOf(bias))
	dx = f.kernel(func(s *kernels.Scratch, in, out [][]float32) {
		f.backend.mapRows(s, out[0], zeros, in[0], shapeOf(dy), kernels.Rows(in[1], inputs))
	}, []val{dy, weight}, shapeOf(x))[0]
	return dx, ofWeights[0], ofWeights[1], nil
}

func list(a, b, c val, err error) ([]val, error) { return []val{a, b, c}, err }

func three[V any](values []V, err error) (a, b, c val, _ error) {
	if err != nil {
		return nil, nil, nil, err
	}
	return values[0], values[1], values[2], nil
}

// isRowNorm reports whether a norm is PyTorch's LayerNorm, in float32, on a last axis of whole vectors.
func isRowNorm(x, gain, bias val, config compute.FusedLayerNormConfig) bool {
	return areFloats(x, gain, bias) && !config.RMSNorm && config.GammaOffset == 0 &&
		slices.Equal(config.Axes, []int{shapeOf(x).Rank() - 1}) && shapeOf(x).Dim(-1)%kernels.Lanes == 0
}

func (f *function) FusedLayerNorm(x, gain, bias val, config compute.FusedLayerNormConfig) (val, error) {
	y, err := f.delegate(func(g fn, in []val) (val, error) { return g.FusedLayerNorm(in[0], in[1], in[2], config) }, x, gain, bias)
	if err != nil || !isRowNorm(x, gain, bias, config) {
		return y, err
	}
	return f.kernel(func(_ *kernels.Scratch, in, out [][]float32) {
		kernels.LayerNorm(out[0], in[0], in[1], in[2], float32(config.Epsilon))
	}, []val{x, gain, bias}, shapeOf(y))[0], nil
}

func (f *function) FusedLayerNormVJP(x, dy, gain, bias val, config compute.FusedLayerNormConfig) (dx, dGain, dBias val, err error) {
	if !isRowNorm(x, gain, bias, config) {
		return three(f.delegateAll(func(g fn, in []val) ([]val, error) {
			return list(g.FusedLayerNormVJP(in[0], in[1], in[2], in[3], config))
		}, x, dy, gain, bias))
	}
	return three(f.kernel(func(_ *kernels.Scratch, in, out [][]float32) {
		kernels.LayerNormBackward(out[0], out[1], out[2], in[0], in[1], in[2], float32(config.Epsilon))
	}, []val{x, gain, dy}, shapeOf(x), shapeOf(gain), shapeOf(bias)), nil)
}
