//go:build linux && goexperiment.simd

package fastcpu

import (
	"slices"

	"github.com/gomlx/compute"

	"github.com/currimae/currimae/models/kernels"
)

type attentionConfig = compute.ScaledDotProductAttentionConfig

func attentionOf(q, k val, config *attentionConfig) kernels.Attention {
	dims := shapeOf(q).Dimensions
	return kernels.Attention{Queries: dims[1], Keys: shapeOf(k).Dim(1), Heads: dims[2], HeadWidth: dims[3], Scale: float32(config.Scale)}
}

// perImage calls do with each image's part of the tensors.
func perImage(count int, in, out [][]float32, do func(in, out [][]float32)) {
	for image := range count {
		var parts [][]float32
		for _, tensor := range slices.Concat(in, out) {
			size := len(tensor) / count
			parts = append(parts, tensor[image*size:][:size])
		}
		do(parts[:len(in)], parts[len(in):])
	}
}

// FusedScaledDotProductAttention takes plain attention on [batch,tokens,heads,width]. GoMLX decomposes any other.
func (f *function) FusedScaledDotProductAttention(q, k, v val, layout compute.AttentionAxesLayout, config *attentionConfig) (val, []val, error) {
	if !areFloats(q, k, v) || layout != compute.AttentionAxesLayoutBSHD ||
		config == nil || config.Scale <= 0 || *config != (attentionConfig{Scale: config.Scale}) {
		return f.Function.FusedScaledDotProductAttention(q, k, v, layout, config)
	}
	a, count := attentionOf(q, k, config), shapeOf(q).Dim(0)
	if keys := []int{count, a.Keys, a.Heads, a.HeadWidth}; !slices.Equal(shapeOf(k).Dimensions, keys) || !slices.Equal(shapeOf(v).Dimensions, keys) {
		return f.Function.FusedScaledDotProductAttention(q, k, v, layout, config)
	}
	return f.kernel(func(s *kernels.Scratch, in, out [][]float32) {
		perImage(count, in, out, func(in, out [][]float32) { s.Attend(a, out[0], in[0], in[1], in[2]) })
	}, []val{q, k, v}, shapeOf(q))[0], nil, nil
}

func (f *function) FusedScaledDotProductAttentionVJP(q, k, v val, _ compute.AttentionAxesLayout, config *attentionConfig,
	_ val, _ []val, dOut val) (dq, dk, dv val, err error) {
	a := attentionOf(q, k, config)
	return three(f.kernel(func(s *kernels.Scratch, in, out [][]float32) {
		perImage(shapeOf(q).Dim(0), in, out, func(in, out [][]float32) {
			if !kernels.IsZero(in[3]) {
				s.AttendBackward(a, out[0], out[1], out[2], in[0], in[1], in[2], in[3])
				return
			}
			for _, gradient := range out {
				clear(gradient)
			}
		})
	}, []val{q, k, v, dOut}, shapeOf(q), shapeOf(k), shapeOf(v)), nil)
}
