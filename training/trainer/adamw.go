package trainer

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
)

const adamEpsilon = 1e-8

// Rule says how one weight is updated.
type Rule struct {
	// RateScale multiplies the learning rate, in the step and in the decay alike.
	RateScale   float64
	WeightDecay float64
}

// AdamW is Adam with decoupled weight decay, as in PyTorch, under a Rule for each weight.
type AdamW struct {
	Betas [2]float64
	Rule  func(name string, shape []int) Rule
}

// corrections returns the factors that remove the bias of the two moments at a step counted from 1.
func (a AdamW) corrections(step int) (first, second float32) {
	return float32(1 / (1 - math.Pow(a.Betas[0], float64(step)))), float32(1 / (1 - math.Pow(a.Betas[1], float64(step))))
}

// moments folds a gradient into the running means of it and of its square.
func (a AdamW) moments(first, second, gradient *graph.Node) (*graph.Node, *graph.Node) {
	blend := func(mean, value *graph.Node, beta float64) *graph.Node {
		return graph.Add(graph.MulScalar(mean, beta), graph.MulScalar(value, 1-beta))
	}
	return blend(first, gradient, a.Betas[0]), blend(second, graph.Square(gradient), a.Betas[1])
}

// step returns the weight after one update from bias-corrected moments.
func (r Rule) step(weight, first, second, rate *graph.Node) *graph.Node {
	direction := graph.Div(first, graph.AddScalar(graph.Sqrt(second), adamEpsilon))
	if r.WeightDecay != 0 {
		direction = graph.Add(direction, graph.MulScalar(weight, r.WeightDecay))
	}
	return graph.Sub(weight, graph.Mul(direction, graph.MulScalar(rate, r.RateScale)))
}
