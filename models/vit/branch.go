package vit

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
)

// branch is a residual branch under DropPath.
type branch struct {
	// scale [batch,1,1] is 0 for an image that drops the branch. Nil leaves it whole.
	scale *graph.Node
}

func branchAt(scales *graph.Node, index int) branch {
	if scales == nil {
		return branch{}
	}
	return branch{reshape(Span(scales, index, index+1), 1, 1)}
}

// gate empties the dropped images of a linear layer's input, where that saves the layer's work.
func (b branch) gate(x *graph.Node) *graph.Node {
	if b.scale == nil || !models.Fuses(x) {
		return x
	}
	return graph.Mul(x, graph.ConvertDType(graph.Sign(b.scale), x.DType()))
}

// join adds the branch's result to x.
func (b branch) join(x, result *graph.Node) *graph.Node {
	if b.scale != nil {
		result = graph.Mul(result, b.scale)
	}
	return graph.Add(x, result)
}
