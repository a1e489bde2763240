package conv

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/nn"

	"github.com/currimae/currimae/models"
)

// byProduct lays out each window's values in a row for a linear layer, which is what the CPU has fast kernels for.
func byProduct(x, kernel, bias *graph.Node, w Window) *graph.Node {
	across := graph.Concatenate(w.taps(x, 2), 3)
	if w == (Window{Size: 3, Stride: 1, Pad: 1}) && bias == nil && x.Shape().Dim(1) > 1 {
		return byRows(across, kernel)
	}
	return multiply(graph.Concatenate(w.taps(across, 1), 3), graph.TransposeAllAxes(kernel, 0, 2, 3, 1), bias)
}

// byRows applies the three rows of a kernel to every row of the map, and adds the results a row apart.
// It keeps a third of the values for the gradient that whole windows would.
func byRows(across, kernel *graph.Node) *graph.Node {
	height, outputs := across.Shape().Dim(1), kernel.Shape().Dim(0)
	rows := multiply(across, graph.TransposeAllAxes(kernel, 2, 0, 3, 1), nil)
	fromAbove := pad(span(span(rows, 3, 0, outputs), 1, 0, height-1), 1, 1, 0)
	fromBelow := pad(span(span(rows, 3, 2*outputs, outputs), 1, 1, height-1), 1, 0, 1)
	return graph.Add(graph.Add(fromAbove, fromBelow), span(rows, 3, outputs, outputs))
}

// multiply is a linear layer on the last axis of x, whose kernel is flattened to fit. The bias may be nil.
func multiply(x, kernel, bias *graph.Node) *graph.Node {
	kernel = graph.Reshape(kernel, -1, x.Shape().Dim(-1))
	if bias == nil {
		bias = graph.BroadcastToDims(graph.ScalarZero(x.Graph(), x.DType()), kernel.Shape().Dim(0))
	}
	return models.Widen(nn.Dense(models.Factor(x), models.Factor(kernel), models.Factor(bias), compute.DenseLayoutOutputsInput))
}

// taps gives, for each place in the window, the values that it meets as the window moves along an axis of x.
// It pads and slices one axis at a time and without steps, as those are plain copies in both directions.
func (w Window) taps(x *graph.Node, axis int) []*graph.Node {
	dims := slices.Clone(x.Shape().Dimensions)
	length, places := dims[axis], w.Side(dims[axis])
	groups := max(places+(w.Size-1)/w.Stride, (w.Pad+length+w.Stride-1)/w.Stride)
	if groups*w.Stride > length {
		x = pad(x, axis, w.Pad, groups*w.Stride-w.Pad-length)
	}
	x = graph.Reshape(x, slices.Concat(dims[:axis], []int{groups, w.Stride}, dims[axis+1:])...)
	dims[axis] = places
	taps := make([]*graph.Node, w.Size)
	for first := range min(w.Stride, w.Size) {
		phase := span(x, axis+1, first, 1)
		for tap := first; tap < w.Size; tap += w.Stride {
			taps[tap] = graph.Reshape(span(phase, axis, tap/w.Stride, places), dims...)
		}
	}
	return taps
}

func pad(x *graph.Node, axis, before, after int) *graph.Node {
	padding := make([]graph.PadAxis, x.Rank())
	padding[axis] = graph.PadAxis{Start: before, End: after}
	return graph.Pad(x, graph.ScalarZero(x.Graph(), x.DType()), padding...)
}
