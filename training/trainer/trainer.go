// Package trainer takes optimiser steps on any network and loss, and feeds it shuffled batches.
package trainer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gomlx/compute"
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

// gradientSlot holds one micro-batch's gradients, and its share of the batch's statistics. Slot 0 also collects those of the others.
func gradientSlot(slot int) string { return fmt.Sprintf("gradient%d.", slot) }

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
	objective Objective
	optimiser AdamW
	steps     int
	lanes     int
	onGPU     bool
	// terms are the means of the objective's over the latest step.
	terms []float64
	// differentiate[n] fills slot n. collect[n] and update[n] add up slots 0 to n, each lane for some of the weights.
	differentiate   []*model.Exec
	collect, update [][]*model.Exec
	runner          runner
}

// New returns a trainer of the objective's weights, starting from state.
// It computes as many micro-batches side by side as it has lanes, whose number has no effect on the result.
func New(backend compute.Backend, objective Objective, state State, optimiser AdamW, lanes int) (*Trainer, error) {
	if err := state.Weights.Check(objective.Stored()); err != nil {
		return nil, err
	}
	if models.OnGPU(backend) {
		lanes = 1
	}
	moments := shadows(objective.Specs, firstMoment, secondMoment)
	all := weights.Init(moments, nil)
	for slot := range lanes + 1 {
		maps.Copy(all, weights.Init(shadows(objective.Stored(), gradientSlot(slot)), nil))
	}
	if state.Moments != nil {
		if err := state.Moments.Check(moments); err != nil {
			return nil, err
		}
	}
	maps.Copy(all, state.Weights)
	maps.Copy(all, state.Moments)
	maps.Copy(all, objective.Frozen)
	objective.Frozen = nil
	store, err := models.NewStore(backend, all)
	if err != nil {
		return nil, err
	}
	t := &Trainer{Store: store, objective: objective, optimiser: optimiser, steps: state.Steps, lanes: lanes, onGPU: models.OnGPU(backend)}
	compile := func(fn models.GraphFn) *model.Exec {
		exec, compileErr := store.Compile(fn)
		err = cmp.Or(err, compileErr)
		return exec
	}
	for slot := range lanes + 1 {
		var collect, update []*model.Exec
		for _, shard := range shards(objective.Stored(), lanes) {
			collect, update = append(collect, compile(t.collectGraph(shard, slot))), append(update, compile(t.updateGraph(shard, slot)))
		}
		t.differentiate = append(t.differentiate, compile(t.gradientGraph(slot)))
		t.collect, t.update = append(t.collect, collect), append(t.update, update)
	}
	return t, err
}

// Step sums the gradients of batch, updates the weights once, and returns the mean loss.
func (t *Trainer) Step(ctx context.Context, batch []MicroBatch, rate float64) (float64, error) {
	loss, lastSlot, err := t.accumulate(ctx, batch)
	if err != nil {
		return 0, err
	}
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return 0, errors.New("the loss is no longer finite: lower the learning rate")
	}
	t.steps++
	first, second := t.optimiser.corrections(t.steps)
	if err := t.runner.runAll(t.update[lastSlot], float32(rate), first, second); err != nil {
		return 0, fmt.Errorf("updating weights: %w", err)
	}
	return loss, nil
}

// accumulate leaves the gradients of batch in the slots up to lastSlot. They are always added up in the order of
// the micro-batches, so that neither timing nor the number of lanes moves a bit.
func (t *Trainer) accumulate(ctx context.Context, batch []MicroBatch) (loss float64, lastSlot int, err error) {
	images := 0
	for _, part := range batch {
		images += part.Images
	}
	lastSlot, t.terms = -1, make([]float64, len(t.objective.Terms))
	for wave := range slices.Chunk(batch, t.lanes) {
		if err := ctx.Err(); err != nil {
			return 0, 0, err
		}
		if lastSlot > 0 {
			if err := t.runner.runAll(t.collect[lastSlot], float32(0)); err != nil {
				return 0, 0, fmt.Errorf("adding gradients: %w", err)
			}
			lastSlot = 0
		}
		var group errgroup.Group
		losses := make([][]float32, len(wave))
		for lane, part := range wave {
			lastSlot++
			exec, share := t.differentiate[lastSlot], float32(part.Images)/float32(images)
			group.Go(func() (err error) {
				losses[lane], err = t.runner.run(exec, part.Images, append([]any{share}, part.Inputs...)...)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return 0, 0, fmt.Errorf("computing gradients: %w", err)
		}
		for _, partLoss := range losses {
			loss += float64(partLoss[0])
			for i, term := range partLoss[1:] {
				t.terms[i] += float64(term)
			}
		}
	}
	return loss, lastSlot, nil
}

// State copies out the weights and moments.
func (t *Trainer) State() (State, error) {
	values, err := t.Read(t.objective.Stored())
	if err != nil {
		return State{}, err
	}
	moments, err := t.Read(shadows(t.objective.Specs, firstMoment, secondMoment))
	return State{Weights: values, Moments: moments, Steps: t.steps}, err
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
