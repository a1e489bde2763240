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
	residual := func(x, branch *graph.Node, index int) *graph.Node {
		if branchScales != nil {
			branch = graph.Mul(branch, reshape(Span(branchScales, index, index+1), 1, 1))
		}
		return graph.Add(x, branch)
	}
	for b := range s.Depth {
		block := p.In(fmt.Sprint(b))
		context := Norm(block.In("norm1"), x)
		queries := context
		if b == s.Depth-1 {
			x, queries = Span(x, first, end), Span(context, first, end)
		}
		var attended *graph.Node
		attended, attention = s.attend(block.In("attn"), queries, context)
		x = residual(x, attended, 2*b)
		x = residual(x, mlp(block.In("mlp"), Norm(block.In("norm2"), x)), 2*b+1)
	}
	return x, attention
}

func (s Stack) attend(p models.Params, queries, context *graph.Node) (attended, attention *graph.Node) {
	headWidth := s.Width / s.Heads
	// project applies one third of the qkv map and gives [batch,heads,tokens,headWidth].
	project := func(x *graph.Node, third int, scale float64) *graph.Node {
		part := func(name string) *graph.Node {
			rows := graph.SliceAxis(p("qkv."+name), 0, graph.AxisRange(third*s.Width, (third+1)*s.Width))
			if scale != 1 {
				return graph.MulScalar(rows, scale)
			}
			return rows
		}
		return graph.Transpose(reshape(Linear(part, x), x.Shape().Dim(1), s.Heads, headWidth), 1, 2)
	}
	q := project(queries, 0, 1/math.Sqrt(float64(headWidth)))
	k, v := project(context, 1, 1), project(context, 2, 1)
	attention = graph.Softmax(graph.Einsum("bhqd,bhkd->bhqk", q, k), 3)
	mixed := graph.Transpose(graph.Einsum("bhqk,bhkd->bhqd", attention, v), 1, 2)
	return Linear(p.In("proj"), reshape(mixed, queries.Shape().Dim(1), s.Width)), attention
}

func mlp(p models.Params, x *graph.Node) *graph.Node {
	return Linear(p.In("fc2"), activation.Apply(activation.TypeGelu, Linear(p.In("fc1"), x)))
}

// Linear applies PyTorch's linear layer to the last axis of x.
func Linear(p models.Params, x *graph.Node) *graph.Node {
	return nn.Dense(x, p("weight"), p("bias"), compute.DenseLayoutOutputsInput)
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
