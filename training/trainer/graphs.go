package trainer

import (
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/conv"
	"github.com/currimae/currimae/models/weights"
)

// gradientGraph takes the micro-batch's share of the batch, then the inputs of the loss. It gives that share of
// the loss, and then of each term.
func (t *Trainer) gradientGraph(slot int) models.GraphFn {
	return func(p models.Params, inputs []*graph.Node) []*graph.Node {
		share, specs, outcome := inputs[0], t.objective.Specs, t.objective.Loss(p, inputs[1:])
		value := graph.Mul(outcome.Loss, share)
		nodes := make([]*graph.Node, len(specs))
		for i, spec := range specs {
			nodes[i] = p(spec.Name)
		}
		for i, gradient := range autodiff.Gradient(value, nodes...) {
			t.Assign(gradientSlot(slot)+specs[i].Name, gradient)
		}
		for _, spec := range t.objective.Statistics {
			t.Assign(gradientSlot(slot)+spec.Name, graph.Mul(outcome.Statistics[spec.Name], share))
		}
		if len(t.objective.Terms) == 0 {
			return []*graph.Node{value}
		}
		return []*graph.Node{graph.Mul(graph.Stack(slices.Concat([]*graph.Node{outcome.Loss}, outcome.Terms), 0), share)}
	}
}

// collectGraph moves the sum of the slots into the first. It takes any number, as a GraphFn needs an input.
func (t *Trainer) collectGraph(specs []weights.Spec, lastSlot int) models.GraphFn {
	return func(p models.Params, inputs []*graph.Node) []*graph.Node {
		for _, spec := range specs {
			t.Assign(gradientSlot(0)+spec.Name, sumOfSlots(p, spec.Name, lastSlot))
		}
		return inputs
	}
}

// updateGraph takes the learning rate and the two bias corrections. It moves running statistics towards the mean of
// the micro-batches'.
func (t *Trainer) updateGraph(specs []weights.Spec, lastSlot int) models.GraphFn {
	return func(p models.Params, inputs []*graph.Node) []*graph.Node {
		rate := inputs[0]
		for _, spec := range specs {
			name := spec.Name
			if slices.ContainsFunc(t.objective.Statistics, func(s weights.Spec) bool { return s.Name == name }) {
				t.Assign(name, graph.Add(graph.MulScalar(p(name), 1-conv.Momentum), graph.MulScalar(sumOfSlots(p, name, lastSlot), conv.Momentum)))
				continue
			}
			first, second := t.optimiser.moments(p(firstMoment+name), p(secondMoment+name), sumOfSlots(p, name, lastSlot))
			rule := t.optimiser.Rule(name, spec.Shape)
			t.Assign(name, rule.step(p(name), graph.Mul(first, inputs[1]), graph.Mul(second, inputs[2]), rate))
			t.Assign(firstMoment+name, first)
			t.Assign(secondMoment+name, second)
		}
		return []*graph.Node{rate}
	}
}

func sumOfSlots(p models.Params, name string, lastSlot int) *graph.Node {
	sum := p(gradientSlot(0) + name)
	for slot := 1; slot <= lastSlot; slot++ {
		sum = graph.Add(sum, p(gradientSlot(slot)+name))
	}
	return sum
}

// shards deals the weights out into at most count groups of about equal size.
func shards(specs []weights.Spec, count int) [][]weights.Spec {
	groups := make([][]weights.Spec, min(count, len(specs)))
	sizes := make([]int, len(groups))
	for _, spec := range specs {
		smallest := slices.Index(sizes, slices.Min(sizes))
		groups[smallest] = append(groups[smallest], spec)
		sizes[smallest] += shapes.Make(dtypes.Float32, spec.Shape...).Size()
	}
	return groups
}
