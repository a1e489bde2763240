// Package texture is the grey-level co-occurrence matrix as a GoMLX graph that has a gradient.
package texture

import (
	"github.com/gomlx/gomlx/core/graph"
)

// Distance is the squared distance between the matrices of each region and of its target, as a mean over regions.
// Both are as Matrices takes them. No gradient reaches the targets.
func Distance(regions, targets *graph.Node, levels int) *graph.Node {
	difference := graph.Sub(Matrices(regions, levels), graph.StopGradient(Matrices(targets, levels)))
	return graph.DivScalar(graph.ReduceAllSum(graph.Square(difference)), regions.Shape().Dim(0))
}

// Matrices gives [regions,levels,levels] for square regions [regions,side,side] of grey, which is clamped to 0..1.
// A pixel between two levels counts for both, so where all lie on a level these are the matrices of package glcm.
//
// With W the pixels' weights for each level, and S the symmetric map that sums a pixel's neighbours, the mean of the
// four offsets' matrices and their transposes is WᵀSW: one product. Both of its W have the same gradient, so only
// one is differentiated.
func Matrices(grey *graph.Node, levels int) *graph.Node {
	weights := levelWeights(grey, levels)
	flat := func(x *graph.Node) *graph.Node { return graph.Reshape(x, grey.Shape().Dim(0), -1, levels) }
	matrices := graph.Einsum("rpi,rpj->rij", flat(weights), flat(graph.StopGradient(neighbours(weights))))
	return graph.IdentityWithCustomGradient(matrices, func(_, gradient *graph.Node) *graph.Node {
		return graph.Add(gradient, graph.Transpose(gradient, 1, 2))
	})
}

// levelWeights is max(0, 1 - |u - k|) for each level k, on a new last axis.
func levelWeights(grey *graph.Node, levels int) *graph.Node {
	u := graph.MulScalar(graph.ClipScalar(grey, 0, 1), levels-1)
	k := make([]float64, levels)
	for level := range k {
		k[level] = float64(level)
	}
	distance := graph.Abs(graph.Sub(graph.ExpandAxes(u, -1), graph.ExpandLeftToRank(graph.ConstAs(grey, k), 4)))
	return graph.MaxScalar(graph.OneMinus(distance), 0)
}

// neighbours sums the eight around each pixel of x [regions,side,side,levels]. Each counts for an eighth, over the
// number of pairs that a region has in its direction.
func neighbours(x *graph.Node) *graph.Node {
	side := x.Shape().Dim(1)
	straight, diagonal := 1/float64(8*side*(side-1)), 1/float64(8*(side-1)*(side-1))
	beside := eitherSide(x, 2)
	inRow := graph.Add(graph.MulScalar(x, straight), graph.MulScalar(beside, diagonal))
	return graph.Add(eitherSide(inRow, 1), graph.MulScalar(beside, straight))
}

// eitherSide adds the entries before and after each one along an axis.
func eitherSide(x *graph.Node, axis int) *graph.Node {
	padding := make([]graph.PadAxis, x.Rank())
	padding[axis] = graph.PadAxis{Start: 1, End: 1}
	padded, length := graph.Pad(x, graph.ScalarZero(x.Graph(), x.DType()), padding...), x.Shape().Dim(axis)
	return graph.Add(graph.SliceAxis(padded, axis, graph.AxisRange(0, length)), graph.SliceAxis(padded, axis, graph.AxisRangeToEnd(2)))
}
