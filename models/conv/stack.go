package conv

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/currimae/currimae/models/weights"
)

// Block is layers that each end in ReLU.
type Block struct {
	Layers []Layer
	// Residual adds the block's input before the last ReLU, passed through Shortcut if there is one.
	Residual bool
	Shortcut []Layer
	// Pool, unless zero, is the window of a max-pool at the end.
	Pool Window
}

// Stack is a sequence of blocks.
type Stack []Block

// Forward runs the blocks on a map.
func (s Stack) Forward(pass Pass, x *graph.Node) *graph.Node {
	for _, block := range s {
		skipped := x
		for _, layer := range block.Shortcut {
			skipped = layer.Apply(pass, skipped)
		}
		for i, layer := range block.Layers {
			if x = layer.Apply(pass, x); block.Residual && i == len(block.Layers)-1 {
				x = graph.Add(x, skipped)
			}
			x = activation.Relu(x)
		}
		if block.Pool != (Window{}) {
			x = MaxPool(x, block.Pool)
		}
	}
	return x
}

// Specs declares the trained weights.
func (s Stack) Specs() []weights.Spec { return s.declare(Layer.Specs) }

// Statistics declares the running statistics.
func (s Stack) Statistics() []weights.Spec { return s.declare(Layer.Statistics) }

func (s Stack) declare(of func(Layer) []weights.Spec) (specs []weights.Spec) {
	for _, block := range s {
		for _, layer := range slices.Concat(block.Layers, block.Shortcut) {
			specs = append(specs, of(layer)...)
		}
	}
	return specs
}

// MultiplyAdds counts those of one square input with the given side.
func (s Stack) MultiplyAdds(side int) (count int64) {
	through := func(layers []Layer, side int) int {
		for _, l := range layers {
			places, next := l.Side(side), l.Side(side)
			if l.Transposed {
				places, next = side, 2*side
			}
			count, side = count+int64(places*places)*int64(l.Size*l.Size*l.Inputs*l.Outputs), next
		}
		return side
	}
	for _, block := range s {
		through(block.Shortcut, side)
		if side = through(block.Layers, side); block.Pool != (Window{}) {
			side = block.Pool.Side(side)
		}
	}
	return count
}
