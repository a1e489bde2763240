package vit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/weights"
)

// Pooling says which tokens the head reads.
type Pooling string

// The poolings.
const (
	TokenPooling Pooling = "token" // the class token, after the final norm
	MeanPooling  Pooling = "mean"  // the mean of the patch tokens, under a norm of its own
)

const pooledNorm = "fc_norm"

// PoolingOf tells the pooling from the norm that set holds.
func PoolingOf(set weights.Set) Pooling {
	if _, ok := set[pooledNorm+".weight"]; ok {
		return MeanPooling
	}
	return TokenPooling
}

// Classifier is an encoder with a linear head.
type Classifier struct {
	Encoder
	Pooling Pooling
	Task    bundle.Task
	Classes int
}

// Outputs are what a Classifier computes for a batch.
type Outputs struct {
	Logits    *graph.Node // [batch,classes]
	Scores    *graph.Node // [batch,classes], after sigmoid or softmax
	Features  *graph.Node // [batch,width], the head's input
	Attention *graph.Node // [batch,grid,grid], the last block's attention to each patch
}

// Specs declares every weight. The fills suit a head that is put on a pretrained encoder.
func (c Classifier) Specs() []weights.Spec {
	positions := func(t weights.Tensor, _ *rand.Rand) { copy(t.Data, Positions(c.Grid(), c.Width).Data) }
	return slices.Concat(c.Encoder.Specs(), NormSpecs(c.norm(), c.Width), []weights.Spec{
		{Name: PositionTable, Shape: []int{1, 1 + c.Patches(), c.Width}, Fill: positions},
		{Name: "head.weight", Shape: []int{c.Classes, c.Width}, Fill: weights.Normal(2e-5)},
		{Name: "head.bias", Shape: []int{c.Classes}},
	})
}

// Layer is the depth of a weight: 0 for the embedding, b+1 for block b, and Depth+1 for the norm and head.
func (c Classifier) Layer(name string) int {
	var block int
	if _, err := fmt.Sscanf(name, Blocks+".%d.", &block); err == nil {
		return block + 1
	}
	if name == ClassToken || name == PositionTable || strings.HasPrefix(name, "patch_embed.") {
		return 0
	}
	return c.Depth + 1
}

// Forward classifies images [batch,1,size,size] in 0..1. branchScales is as for Stack.Forward.
func (c Classifier) Forward(p models.Params, images, branchScales *graph.Node) Outputs {
	tokens := 1 + c.Patches()
	x := graph.Add(Prepend(p(ClassToken), c.Embed(p, c.Patchify(images))), p(PositionTable))
	first, end := 0, 1
	if c.Pooling == MeanPooling {
		first, end = 1, tokens
	}
	x, attention := c.Stack.Forward(p.In(Blocks), x, branchScales, first, end)

	var out Outputs
	out.Features = Norm(p.In(c.norm()), graph.ReduceMean(x, 1))
	out.Logits = Linear(p.In("head"), out.Features)
	out.Attention = reshape(Span(graph.ReduceMean(attention, 1, 2), 1, tokens), c.Grid(), c.Grid())
	if c.Task == bundle.MultiClass {
		out.Scores = graph.Softmax(out.Logits, 1)
	} else {
		out.Scores = graph.Sigmoid(out.Logits)
	}
	return out
}

func (c Classifier) norm() string {
	if c.Pooling == MeanPooling {
		return pooledNorm
	}
	return FinalNorm
}
