// Package texture is the grey-level co-occurrence matrix as a GoMLX graph, and a loss on it that has a gradient.
//
// With W the pixels' weights for each level, and S the symmetric map that sums a pixel's neighbours, the mean of the
// four offsets' matrices and their transposes is WᵀSW: one product. The time goes into passing over W, so all that
// is done to it is arithmetic on views, which a back end can fuse.
package texture

import (
	"github.com/gomlx/gomlx/core/graph"
)

const (
	// outside is so far from every level that a pixel there has no weight.
	outside = -2
	// tiny moves no magnitude by more than 1e-10, and keeps a sign from being 0/0.
	tiny = 1e-20
)

// Matrices gives [regions,levels,levels] for square regions [regions,side,side] of grey, which is clamped to 0..1.
// A pixel between two levels counts for both, so where all lie on a level these are the matrices of package glcm.
// They have no gradient.
func Matrices(grey *graph.Node, levels int) *graph.Node { return softBin(grey, levels).matrices() }

// Distance is the squared distance between the Matrices of each region and of its target, as a mean over regions.
// No gradient reaches the targets.
func Distance(regions, targets *graph.Node, levels int) *graph.Node {
	b := softBin(regions, levels)
	difference := graph.Sub(b.matrices(), Matrices(targets, levels))
	distance := graph.ReduceAllSum(graph.Square(difference))
	// The slope for W is 4·SW·difference. Worked out here, it needs a third of the passes that autodiff would take.
	slopes := b.pullBack(graph.Einsum("rpi,rij->rpj", b.neighbours, graph.MulScalar(difference, 4)))
	zero := graph.ReduceAllSum(graph.Mul(slopes, graph.Sub(b.scaled, graph.StopGradient(b.scaled))))
	return graph.DivScalar(graph.Add(distance, zero), regions.Shape().Dim(0))
}

// binned is regions whose pixels are shared out among the levels.
type binned struct {
	// scaled is [regions,side,side] from 0 to levels-1. Nothing else has a gradient.
	scaled *graph.Node
	// The rest are [regions,places,levels], where each row of a region ends in a place outside, and so does each
	// column. A pixel's neighbours are then at the same distances from it wherever it lies.
	weights, neighbours *graph.Node
}

func softBin(grey *graph.Node, levels int) binned {
	b := binned{scaled: graph.MulScalar(graph.ClipScalar(grey, 0, 1), levels-1)}
	regions, side := grey.Shape().Dim(0), grey.Shape().Dim(1)
	row := side + 1
	margin, places := row+1, regions*row*row
	line := graph.Pad(b.line(), graph.Scalar(grey.Graph(), grey.DType(), outside), graph.PadAxis{Start: margin, End: margin})
	nearness := graph.OneMinus(magnitude(fromLevels(line, levels)))
	weights := graph.MulScalar(graph.Add(nearness, magnitude(nearness)), 0.5) // max(0, 1 - |u - k|)

	at := func(offset int) *graph.Node {
		shifted := graph.SliceAxis(weights, 0, graph.AxisRange(margin+offset, margin+offset+places))
		return graph.Reshape(shifted, regions, row*row, levels)
	}
	// A neighbour counts for an eighth, over the number of pairs that a region has in its direction.
	around := func(first, second, pairs int) *graph.Node {
		sum := graph.Add(graph.Add(at(-first), at(first)), graph.Add(at(-second), at(second)))
		return graph.MulScalar(sum, 1/float64(8*pairs))
	}
	b.weights, b.neighbours = at(0), graph.Add(around(1, row, side*(side-1)), around(row-1, row+1, (side-1)*(side-1)))
	return b
}

// line lays the regions' places end to end.
func (b binned) line() *graph.Node {
	border := graph.Scalar(b.scaled.Graph(), b.scaled.DType(), outside)
	x := graph.Pad(graph.StopGradient(b.scaled), border, graph.PadAxis{}, graph.PadAxis{}, graph.PadAxis{End: 1})
	return graph.Reshape(graph.Pad(x, border, graph.PadAxis{}, graph.PadAxis{End: 1}, graph.PadAxis{}), -1)
}

func (b binned) matrices() *graph.Node { return graph.Einsum("rpi,rpj->rij", b.weights, b.neighbours) }

// pullBack turns slopes for the weights into slopes for scaled.
func (b binned) pullBack(slopes *graph.Node) *graph.Node {
	regions, side, levels := b.scaled.Shape().Dim(0), b.scaled.Shape().Dim(1), slopes.Shape().Dim(2)
	gap := fromLevels(b.line(), levels)
	distance := magnitude(gap)
	beyond := graph.AddScalar(distance, -1)
	// A weight falls with the distance from its level, up to a distance of 1.
	falling := graph.MulScalar(graph.AddScalar(graph.Div(beyond, magnitude(beyond)), -1), 0.5)
	sums := graph.ReduceSum(graph.Mul(graph.Reshape(slopes, -1, levels), graph.Mul(falling, graph.Div(gap, distance))), 1)
	rows := graph.SliceAxis(graph.Reshape(sums, regions, side+1, side+1), 1, graph.AxisRange(0, side))
	return graph.SliceAxis(rows, 2, graph.AxisRange(0, side))
}

// fromLevels is u - k for each value u of line and each level k.
func fromLevels(line *graph.Node, levels int) *graph.Node {
	k := make([]float64, levels)
	for level := range k {
		k[level] = float64(level)
	}
	return graph.Sub(graph.Reshape(line, -1, 1), graph.Reshape(graph.ConstAs(line, k), 1, -1))
}

// magnitude is |x| in operators that the CPU's back end fuses.
func magnitude(x *graph.Node) *graph.Node { return graph.Sqrt(graph.AddScalar(graph.Mul(x, x), tiny)) }
