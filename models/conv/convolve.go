// Package conv holds the layers of convolutional networks as GoMLX graphs. Weights have PyTorch's names and shapes,
// and maps are [batch,height,width,channels].
package conv

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
)

// Window is how a square kernel moves over a map that has a border of Pad zeros.
type Window struct{ Size, Stride, Pad int }

// Side is the number of places that the window takes along a side of its input.
func (w Window) Side(input int) int { return (input+2*w.Pad-w.Size)/w.Stride + 1 }

// Map turns images [batch,1,size,size] into a map of one channel.
func Map(images *graph.Node) *graph.Node { return graph.TransposeAllAxes(images, 0, 2, 3, 1) }

// Convolve is PyTorch's Conv2d, for a kernel [outputs,inputs,size,size]. The bias may be nil.
func Convolve(x, kernel, bias *graph.Node, w Window) *graph.Node {
	// Only a graph for ONNX has a free batch size. GoMLX 0.28 shifts the operator's gradient for an even window.
	if x.Shape().IsDynamic() || (models.OnGPU(x.Graph().Backend()) && w.Size%2 == 1) {
		return byOperator(x, kernel, bias, w)
	}
	return byProduct(x, kernel, bias, w)
}

// byOperator leaves the work to the back end, as suits a GPU and an ONNX file.
func byOperator(x, kernel, bias *graph.Node, w Window) *graph.Node {
	axes := compute.ConvolveAxesConfig{
		InputSpatial: []int{1, 2}, InputChannels: 3, OutputSpatial: []int{1, 2}, OutputChannels: 3,
		KernelInputChannels: 1, KernelSpatial: []int{2, 3},
	}
	if !x.Shape().IsDynamic() {
		// In PyTorch's order, compute-cuda does without cuDNN, and cannot launch the gradient for over two million places.
		kernel = graph.TransposeAllAxes(kernel, 2, 3, 1, 0)
		axes.KernelSpatial, axes.KernelInputChannels, axes.KernelOutputChannels = []int{0, 1}, 2, 3
	}
	y := models.Widen(graph.Convolve(models.Factor(x), models.Factor(kernel)).AxesConfig(axes).
		Strides(w.Stride).PaddingPerDim([][2]int{{w.Pad, w.Pad}, {w.Pad, w.Pad}}).Done())
	if bias == nil {
		return y
	}
	return graph.Add(y, perChannel(bias))
}

// Enlarge is PyTorch's ConvTranspose2d with stride 2 and padding 1, for a kernel [inputs,outputs,4,4].
// Each square of 2 x 2 output pixels depends on 2 x 2 input pixels, so it is a convolution to four times the
// channels, which are then spread out.
func Enlarge(x, kernel, bias *graph.Node) *graph.Node {
	inputs, outputs := kernel.Shape().Dim(0), kernel.Shape().Dim(1)
	kernel = graph.Reverse(graph.Reshape(kernel, inputs, outputs, 2, 2, 2, 2), 2, 4)
	kernel = graph.Reshape(graph.TransposeAllAxes(kernel, 3, 5, 1, 0, 2, 4), 4*outputs, inputs, 2, 2)
	squares := Convolve(x, kernel, graph.Concatenate([]*graph.Node{bias, bias, bias, bias}, 0), Window{Size: 2, Stride: 1, Pad: 1})

	batch, height, width := x.Shape().Dim(0), x.Shape().Dim(1), x.Shape().Dim(2)
	rows := graph.Concatenate([]*graph.Node{span(squares, 3, 0, 2*outputs), span(squares, 3, 2*outputs, 2*outputs)}, 2)
	bordered := graph.Reshape(rows, batch, 2*height+2, 2*width+2, outputs)
	return span(span(bordered, 1, 1, 2*height), 2, 1, 2*width)
}

// MaxPool is PyTorch's MaxPool2d.
func MaxPool(x *graph.Node, w Window) *graph.Node {
	return graph.MaxPool(x).Window(w.Size).Strides(w.Stride).PaddingPerDim([][2]int{{w.Pad, w.Pad}, {w.Pad, w.Pad}}).Done()
}

// Average is the mean [batch,channels] of each channel.
func Average(x *graph.Node) *graph.Node {
	planes := graph.TransposeAllAxes(x, 0, 3, 1, 2) // ONNX's own order, so that all the transposes of a file cancel
	return graph.DivScalar(graph.ReduceSum(planes, 2, 3), x.Shape().Dim(1)*x.Shape().Dim(2))
}

func span(x *graph.Node, axis, first, count int) *graph.Node {
	if count == x.Shape().Dim(axis) {
		return x
	}
	return graph.SliceAxis(x, axis, graph.AxisRange(first, first+count))
}

func perChannel(values *graph.Node) *graph.Node { return graph.Reshape(values, 1, 1, 1, -1) }
