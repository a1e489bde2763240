// Package trainer takes optimiser steps on any network and loss, and feeds it shuffled batches.
package trainer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/weights"
)

// Names under which the store keeps the optimiser's tensors: a prefix, then the weight's name.
const (
	firstMoment  = "adam_first."
	secondMoment = "adam_second."
)

func gradientSum(lane int) string { return fmt.Sprintf("gradient%d.", lane) }

// Loss builds the mean loss of one micro-batch.
type Loss func(p models.Params, inputs []*graph.Node) *graph.Node

// State is all that a Trainer needs to go on where another stopped.
type State struct {
	Weights weights.Set
	// Moments is nil before the first step.
	Moments weights.Set
	Steps   int
}

// MicroBatch is a part of a step's batch that is small enough to compute at once.
type MicroBatch struct {
	Images int
	Inputs []any
}

// Trainer updates the weights in its Store.
type Trainer struct {
	*models.Store
	specs     []weights.Spec
	optimiser AdamW
	steps     int
	// Each lane sums the gradients of some micro-batches, beside the other lanes.
	lanes  []*model.Exec
	update *model.Exec
}

// New returns a trainer of the weights that specs name, starting from state.
func New(backend compute.Backend, specs []weights.Spec, state State, optimiser AdamW, loss Loss, lanes int) (*Trainer, error) {
	if err := state.Weights.Check(specs); err != nil {
		return nil, err
	}
	prefixes := []string{firstMoment, secondMoment}
	for lane := range lanes {
		prefixes = append(prefixes, gradientSum(lane))
	}
	all := weights.Init(shadows(specs, prefixes...), nil)
	if state.Moments != nil {
		if err := state.Moments.Check(shadows(specs, firstMoment, secondMoment)); err != nil {
			return nil, err
		}
	}
	maps.Copy(all, state.Weights)
	maps.Copy(all, state.Moments)
	store, err := models.NewStore(backend, all)
	if err != nil {
		return nil, err
	}
	t := &Trainer{Store: store, specs: specs, optimiser: optimiser, steps: state.Steps, lanes: make([]*model.Exec, lanes)}
	for lane := range lanes {
		if t.lanes[lane], err = store.Compile(t.accumulateGraph(loss, gradientSum(lane))); err != nil {
			return nil, err
		}
	}
	if t.update, err = store.Compile(t.updateGraph); err != nil {
		return nil, err
	}
	return t, nil
}

// Step sums the gradients of batch, updates the weights once, and returns the mean loss.
func (t *Trainer) Step(ctx context.Context, batch []MicroBatch, rate float64) (float64, error) {
	loss, err := t.accumulate(ctx, batch)
	if err != nil {
		return 0, err
	}
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return 0, errors.New("the loss is no longer finite: lower the learning rate")
	}
	t.steps++
	first, second := t.optimiser.corrections(t.steps)
	if _, err := models.Run(t.update, float32(rate), first, second); err != nil {
		return 0, fmt.Errorf("updating weights: %w", err)
	}
	return loss, nil
}

// accumulate deals the micro-batches out to the lanes in a fixed order, which keeps timing out of their sums.
func (t *Trainer) accumulate(ctx context.Context, batch []MicroBatch) (loss float64, err error) {
	images, losses := 0, make([]float64, len(t.lanes))
	for _, part := range batch {
		images += part.Images
	}
	group, ctx := errgroup.WithContext(ctx)
	for lane, exec := range t.lanes {
		group.Go(func() error {
			for i := lane; i < len(batch) && ctx.Err() == nil; i += len(t.lanes) {
				share := float32(batch[i].Images) / float32(images)
				partLoss, err := models.Run(exec, append([]any{share}, batch[i].Inputs...)...)
				if err != nil {
					return fmt.Errorf("computing gradients: %w", err)
				}
				losses[lane] += float64(partLoss[0])
			}
			return ctx.Err()
		})
	}
	err = group.Wait()
	for _, laneLoss := range losses {
		loss += laneLoss
	}
	return loss, err
}

// State copies out the weights and moments.
func (t *Trainer) State() (State, error) {
	values, err := t.Read(t.specs)
	if err != nil {
		return State{}, err
	}
	moments, err := t.Read(shadows(t.specs, firstMoment, secondMoment))
	return State{Weights: values, Moments: moments, Steps: t.steps}, err
}

// accumulateGraph takes the micro-batch's share of the batch, then the inputs of loss.
func (t *Trainer) accumulateGraph(loss Loss, sums string) models.GraphFn {
	return func(p models.Params, inputs []*graph.Node) []*graph.Node {
		value := graph.Mul(loss(p, inputs[1:]), inputs[0])
		nodes := make([]*graph.Node, len(t.specs))
		for i, spec := range t.specs {
			nodes[i] = p(spec.Name)
		}
		for i, gradient := range autodiff.Gradient(value, nodes...) {
			name := sums + t.specs[i].Name
			t.Assign(name, graph.Add(p(name), gradient))
		}
		return []*graph.Node{value}
	}
}

// updateGraph takes the learning rate and the two bias corrections.
func (t *Trainer) updateGraph(p models.Params, inputs []*graph.Node) []*graph.Node {
	rate := inputs[0]
	for _, spec := range t.specs {
		name := spec.Name
		gradient := t.takeGradient(p, name)
		first, second := t.optimiser.moments(p(firstMoment+name), p(secondMoment+name), gradient)
		rule := t.optimiser.Rule(name, spec.Shape)
		t.Assign(name, rule.step(p(name), graph.Mul(first, inputs[1]), graph.Mul(second, inputs[2]), rate))
		t.Assign(firstMoment+name, first)
		t.Assign(secondMoment+name, second)
	}
	return []*graph.Node{rate}
}

// takeGradient adds up the lanes' sums for a weight, and empties them.
func (t *Trainer) takeGradient(p models.Params, name string) (total *graph.Node) {
	for lane := range t.lanes {
		sum := p(gradientSum(lane) + name)
		t.Assign(gradientSum(lane)+name, graph.ZerosLike(sum))
		if total != nil {
			sum = graph.Add(total, sum)
		}
		total = sum
	}
	return total
}

// shadows declares a tensor of zeros for each weight under each prefix.
func shadows(specs []weights.Spec, prefixes ...string) []weights.Spec {
	var all []weights.Spec
	for _, prefix := range prefixes {
		for _, spec := range specs {
			all = append(all, weights.Spec{Name: prefix + spec.Name, Shape: spec.Shape})
		}
	}
	return all
}
