package vit

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models/weights"
)

// Positions returns the sine-cosine table [1,1+grid*grid,width]. Its first row, the class token's, is zero.
func Positions(grid, width int) weights.Tensor {
	table := weights.Zeros(1, 1+grid*grid, width)
	quarter := width / 4
	for patch := range grid * grid {
		row := table.Data[(1+patch)*width:]
		for half, place := range []int{patch % grid, patch / grid} {
			for k := range quarter {
				sin, cos := math.Sincos(float64(place) * math.Pow(10000, -float64(k)/float64(quarter)))
				row[2*half*quarter+k], row[(2*half+1)*quarter+k] = float32(sin), float32(cos)
			}
		}
	}
	return table
}

// Span returns the entries of x from first up to end along axis 1.
func Span(x *graph.Node, first, end int) *graph.Node {
	if first == 0 && end == x.Shape().Dim(1) {
		return x
	}
	return graph.SliceAxis(x, 1, graph.AxisRange(first, end))
}

// Prepend puts token [1,1,width] before each image's tokens [batch,n,width].
func Prepend(token, tokens *graph.Node) *graph.Node {
	repeated := graph.DynamicBroadcastToDims(token, perImage(tokens, 1, token.Shape().Dim(2))...)
	return graph.Concatenate([]*graph.Node{repeated, tokens}, 1)
}

// reshape gives each image of x the shape dims. The batch size may be unknown until the graph runs.
func reshape(x *graph.Node, dims ...int) *graph.Node {
	specs := perImage(x, dims...)
	if x.Shape().IsDynamic() {
		specs[0] = graph.NamedInferredDim(x.Shape().AxisName(0)) // saved as a constant shape, not as operators
	}
	return graph.DynamicReshape(x, specs...)
}

func perImage(x *graph.Node, dims ...int) []graph.DimensionSpec {
	specs := []graph.DimensionSpec{graph.DimensionSpecFor(x, 0)}
	for _, length := range dims {
		specs = append(specs, graph.StaticDim(length))
	}
	return specs
}
