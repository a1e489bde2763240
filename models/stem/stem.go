// Package stem is the light CNN that GXMAE puts before the patch map, as a GoMLX graph.
//
// It runs on each patch apart. Over the whole image it would show a visible patch three pixels of its hidden
// neighbours, and pretraining would learn to copy them.
package stem

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/conv"
	"github.com/currimae/currimae/models/weights"
)

// prefix makes the stem a part of the embedding, to layer decay.
const prefix = "patch_embed.stem."

// Stem is three 3 x 3 convolutions with GELU between them, whose result is added to their input.
type Stem struct{ Channels, Width int }

// WidthOf is the width of the stem that set holds, or 0 if it has none.
func WidthOf(set weights.Set) int { return len(set[prefix+"0.bias"].Data) }

func (s Stem) layers() []conv.Layer {
	layer := func(index, inputs, outputs int) conv.Layer {
		return conv.Layer{
			Name: fmt.Sprint(prefix, index), Inputs: inputs, Outputs: outputs, Bias: true,
			Window: conv.Window{Size: 3, Stride: 1, Pad: 1},
		}
	}
	return []conv.Layer{layer(0, s.Channels, s.Width), layer(1, s.Width, s.Width), layer(2, s.Width, s.Channels)}
}

// Specs declares the weights. The last kernel starts at zero, so a new stem changes nothing.
func (s Stem) Specs() (specs []weights.Spec) {
	for i, fill := range []weights.Filler{weights.XavierUniform, weights.XavierUniform, nil} {
		layer := s.layers()[i].Specs()
		layer[0].Fill, layer[1].Fill = fill, nil
		specs = append(specs, layer...)
	}
	return specs
}

// Forward maps standardised patches [patches,side,side,channels] to the same shape.
func (s Stem) Forward(p models.Params, patches *graph.Node) *graph.Node {
	x := patches
	for i, layer := range s.layers() {
		if i > 0 {
			x = activation.Apply(activation.TypeGelu, x)
		}
		x = layer.Apply(conv.Pass{Params: p}, x)
	}
	return graph.Add(patches, x)
}

// MultiplyAdds counts those of an image with the given side.
func (s Stem) MultiplyAdds(side int) int64 {
	return conv.Stack{{Layers: s.layers()}}.MultiplyAdds(side)
}
