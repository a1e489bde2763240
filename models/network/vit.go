package network

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/stem"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
)

// ViT is a vision transformer as a Classifier.
type ViT struct {
	vit.Classifier
	// DropPath is the chance that the last block drops a residual branch. It falls to 0 at the first block.
	DropPath float64
}

// ViTOf describes the transformer that set holds, whose tensors tell its pooling and its stem.
func ViTOf(arch vit.Arch, s Signature, set weights.Set) ViT {
	arch.Stem = stem.WidthOf(set)
	encoder := vit.Encoder{Arch: arch, Input: s.Input}
	return ViT{Classifier: vit.Classifier{Encoder: encoder, Pooling: vit.PoolingOf(set), Task: s.Task, Classes: s.Classes}}
}

// Describe implements Classifier.
func (v ViT) Describe() Signature { return Signature{v.Input, v.Task, v.Classes} }

// Statistics is empty, as LayerNorm keeps none.
func (v ViT) Statistics() []weights.Spec { return nil }

// Draw gives 0 for a dropped branch, and 1/(1-p) for a kept one.
func (v ViT) Draw(rng *rand.Rand) []float32 {
	scales := make([]float32, 2*v.Depth)
	for branch := range scales {
		if chance := v.DropPath * float64(branch/2) / float64(max(v.Depth-1, 1)); rng.Float64() >= chance {
			scales[branch] = float32(1 / (1 - chance))
		}
	}
	return scales
}

// Forward gives the last block's first norm as the activation: under class-token pooling, the patches of the
// block's own output have no gradient.
func (v ViT) Forward(p models.Params, images *graph.Node, mode Mode) Outputs {
	out := v.Classifier.Forward(p, images, mode.Draws)
	shift := p(fmt.Sprintf("%s.%d.norm1.bias", vit.Blocks, v.Depth-1))
	return Outputs{
		Logits: out.Logits, Scores: out.Scores, Features: out.Features, Attention: out.Attention, Heads: v.Heads,
		Activation: readerOf(shift, out.Logits, map[*graph.Node]bool{}), Grid: v.Grid(),
	}
}

// readerOf finds, among the nodes that from depends on, the one that applies weight to all the tokens.
func readerOf(weight, from *graph.Node, seen map[*graph.Node]bool) *graph.Node {
	if seen[from] {
		return nil
	}
	seen[from] = true
	isWeight := func(n *graph.Node) bool { return n == weight || slices.Equal(n.Inputs(), []*graph.Node{weight}) }
	if len(from.Inputs()) > 1 && slices.ContainsFunc(from.Inputs(), isWeight) {
		return from
	}
	for _, input := range from.Inputs() {
		if reader := readerOf(weight, input, seen); reader != nil {
			return reader
		}
	}
	return nil
}

// Below implements Classifier.
func (v ViT) Below(name string) int { return v.Depth + 1 - v.Layer(name) }

// MultiplyAdds counts the network as published, with every token in the last block and every channel in a patch.
func (v ViT) MultiplyAdds() int64 {
	tokens, width := int64(1+v.Patches()), int64(v.Width)
	block := 12*tokens*width*width + 2*tokens*tokens*width
	return int64(v.Input.Size*v.Input.Size*v.Channels()+v.Classes)*width + int64(v.Depth)*block + v.PatchStem().MultiplyAdds(v.Input.Size)
}
