package vit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/weights"
)

const (
	normEpsilon = 1e-6
	mlpRatio    = 4
)

// Stack is a sequence of transformer blocks.
type Stack struct {
	Width int `json:"width" yaml:"width"`
	Depth int `json:"depth" yaml:"depth"`
	Heads int `json:"heads" yaml:"heads"`
}

// Validate reports sizes that do not fit together.
func (s Stack) Validate() error {
	switch {
	case s.Width < 1 || s.Depth < 1 || s.Heads < 1:
		return errors.New("width, depth and heads must be at least 1")
	case s.Width > 8192 || s.Depth > 256:
		return errors.New("width must be at most 8192, and depth at most 256")
	case s.Width%4 != 0 || s.Width%s.Heads != 0:
		return fmt.Errorf("width %d must be a multiple of 4 and of the %d heads", s.Width, s.Heads)
	}
	return nil
}

// Specs declares the weights of the blocks, named prefix.0, prefix.1 and so on.
func (s Stack) Specs(prefix string) []weights.Spec {
	var specs []weights.Spec
	for b := range s.Depth {
		block := fmt.Sprintf("%s.%d.", prefix, b)
		specs = slices.Concat(specs,
			NormSpecs(block+"norm1", s.Width),
			LinearSpecs(block+"attn.qkv", s.Width, 3*s.Width),
			LinearSpecs(block+"attn.proj", s.Width, s.Width),
			NormSpecs(block+"norm2", s.Width),
			LinearSpecs(block+"mlp.fc1", s.Width, mlpRatio*s.Width),
			LinearSpecs(block+"mlp.fc2", mlpRatio*s.Width, s.Width))
	}
	return specs
}

// Forward runs the blocks on x [batch,tokens,width] and returns the tokens from first up to end.
// The last block computes only those, and attention [batch,heads,end-first,tokens] is its softmax.
// branchScales [batch,2*depth] multiplies the residual branches, for DropPath; nil leaves them whole.
func (s Stack) Forward(p models.Params, x, branchScales *graph.Node, first, end int) (tokens, attention *graph.Node) {
	for b := range s.Depth {
		block := p.In(fmt.Sprint(b))
		attending, mapping := branchAt(branchScales, 2*b), branchAt(branchScales, 2*b+1)
		context := attending.gate(Norm(block.In("norm1"), x))
		queries := context
		if b == s.Depth-1 {
			x, queries = Span(x, first, end), Span(context, first, end)
		}
		var mixed *graph.Node
		mixed, attention = s.attend(block.In("attn"), queries, context)
		x = attending.join(x, Linear(block.In("attn.proj"), attending.gate(mixed)))

		hidden := dense(block.In("mlp.fc1"), mapping.gate(Norm(block.In("norm2"), x)))
		x = mapping.join(x, Linear(block.In("mlp.fc2"), mapping.gate(activation.Apply(activation.TypeGelu, hidden))))
	}
	return x, attention
}

// attend mixes the values of context for each query. A graph that does not read attention may never compute it.
func (s Stack) attend(p models.Params, queries, context *graph.Node) (mixed, attention *graph.Node) {
	headWidth := s.Width / s.Heads
	// project applies one third of the qkv map and gives [batch,tokens,heads,headWidth].
	project := func(x *graph.Node, third int, scale float64) *graph.Node {
		part := func(name string) *graph.Node {
			rows := graph.SliceAxis(p("qkv."+name), 0, graph.AxisRange(third*s.Width, (third+1)*s.Width))
			if scale != 1 {
				return graph.MulScalar(rows, scale)
			}
			return rows
		}
		return reshape(dense(part, x), x.Shape().Dim(1), s.Heads, headWidth)
	}
	byHead := func(x *graph.Node) *graph.Node { return graph.Transpose(x, 1, 2) }
	queries, context = models.Factor(queries), models.Factor(context)
	q := project(queries, 0, 1/math.Sqrt(float64(headWidth)))
	k, v := project(context, 1, 1), project(context, 2, 1)
	attention = graph.Softmax(models.Widen(graph.Einsum("bhqd,bhkd->bhqk", byHead(q), byHead(k))), 3)
	if models.Fuses(q) {
		mixed = nn.FusedScaledDotProductAttention(models.Widen(q), models.Widen(k), models.Widen(v),
			compute.AttentionAxesLayoutBSHD, &nn.FusedSDPAConfig{Scale: 1})
	} else {
		mixed = byHead(graph.Einsum("bhqk,bhkd->bhqd", models.Factor(attention), byHead(v)))
	}
	return reshape(mixed, queries.Shape().Dim(1), s.Width), attention
}

// Linear applies PyTorch's linear layer to the last axis of x.
func Linear(p models.Params, x *graph.Node) *graph.Node { return models.Widen(dense(p, x)) }

// dense is Linear with its result left in the type of its factors.
func dense(p models.Params, x *graph.Node) *graph.Node {
	return nn.Dense(models.Factor(x), models.Factor(p("weight")), models.Factor(p("bias")), compute.DenseLayoutOutputsInput)
}

// LinearSpecs declares the weights of Linear.
func LinearSpecs(name string, inputs, outputs int) []weights.Spec {
	return []weights.Spec{
		{Name: name + ".weight", Shape: []int{outputs, inputs}, Fill: weights.XavierUniform},
		{Name: name + ".bias", Shape: []int{outputs}},
	}
}

// Norm applies LayerNorm to the last axis of x.
func Norm(p models.Params, x *graph.Node) *graph.Node {
	return nn.LayerNorm(x, []int{x.Rank() - 1}, normEpsilon, p("weight"), p("bias"), nil)
}

// NormSpecs declares the weights of Norm.
func NormSpecs(name string, width int) []weights.Spec {
	return []weights.Spec{
		{Name: name + ".weight", Shape: []int{width}, Fill: weights.Ones},
		{Name: name + ".bias", Shape: []int{width}},
	}
}
