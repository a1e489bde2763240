package hipnet

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/conv"
	"github.com/currimae/currimae/models/weights"
)

// Autoencoder redraws a whole crop from one with hidden patches.
type Autoencoder struct {
	Arch
	Input dicomio.Preprocess
}

// Validate reports sizes that do not fit together.
func (a Autoencoder) Validate() error { return a.validate(a.Input) }

// stack is all but the last layer.
func (a Autoencoder) stack() conv.Stack {
	stack := a.encoder()
	for stage := range len(a.Widths) - 1 {
		name, from := fmt.Sprintf("decoder.%d.", stage), len(a.Widths)-1-stage
		stack = append(stack, resize(name, a.Widths[from], a.Widths[from-1], true), residual(name, a.Widths[from-1]))
	}
	return stack
}

func (a Autoencoder) output() conv.Layer {
	return conv.Layer{Name: "output", Inputs: a.Widths[0], Outputs: 1, Window: conv.Doubling, Bias: true, Transposed: true}
}

// Specs declares the trained weights.
func (a Autoencoder) Specs() []weights.Spec {
	return slices.Concat(a.stack().Specs(), a.output().Specs())
}

// Statistics declares the running statistics.
func (a Autoencoder) Statistics() []weights.Spec { return a.stack().Statistics() }

// Redraw takes and gives images [batch,1,size,size] in 0..1. The hidden pixels of masked are 0.
func (a Autoencoder) Redraw(pass conv.Pass, masked *graph.Node) *graph.Node {
	x := a.output().Apply(pass, a.stack().Forward(pass, conv.Map(centred(masked))))
	return graph.MulScalar(graph.OnePlus(graph.Tanh(graph.Reshape(x, masked.Shape().Dimensions...))), 0.5)
}

// Loss is the mean absolute error over all the pixels of images, on the scale -1..1.
func (a Autoencoder) Loss(pass conv.Pass, masked, images *graph.Node) *graph.Node {
	return graph.MulScalar(graph.ReduceAllMean(graph.Abs(graph.Sub(a.Redraw(pass, masked), images))), 2)
}
