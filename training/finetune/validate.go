package finetune

import (
	"context"
	"errors"
	"image"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/training/trainer"
)

// validationBatch keeps the activations of a forward pass near the processor's cache.
const validationBatch = 16

// validator returns a function that gives the cost of the validation images under the weights in store.
func (j Job) validator(store *models.Store) (func(context.Context) (float64, error), error) {
	predict, err := j.Predictor(store, func(out network.Outputs) *graph.Node { return out.Logits })
	return func(ctx context.Context) (float64, error) {
		logits, err := predict(ctx)
		if err != nil {
			return 0, err
		}
		labels := j.ValidationLabels()
		if j.Custom.Cost != nil {
			return j.Custom.Cost(logits, labels), nil
		}
		return validationCost(j.Network.Describe().Task, logits, labels) / float64(len(labels)), nil
	}, err
}

// ValidationLabels has a row for each validation image.
func (j Job) ValidationLabels() [][]bool {
	labels := make([][]bool, j.Validation.Len())
	for i := range labels {
		labels[i] = j.Validation.Labels(i)
	}
	return labels
}

// Predictor returns a function that gives the logits or scores of the validation images under the weights in store.
// It holds one batch of images for each lane.
func (j Job) Predictor(store *models.Store, pick func(network.Outputs) *graph.Node) (func(context.Context) ([]float32, error), error) {
	count, classes := j.Validation.Len(), j.Network.Describe().Classes
	var lanes []func(ctx context.Context, logits []float32) error
	for lane := range j.Lanes() {
		exec, err := store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
			return []*graph.Node{pick(j.Network.Forward(p, trainer.Levels(inputs[0]), network.Mode{}))}
		})
		if err != nil {
			return nil, err
		}
		lanes = append(lanes, func(ctx context.Context, logits []float32) (err error) {
			for first := lane * validationBatch; first < count && ctx.Err() == nil; first += len(lanes) * validationBatch {
				images := make([]*image.Gray, min(validationBatch, count-first))
				for i := range images {
					if images[i], err = j.Validation.Image(first + i); err != nil {
						return err
					}
				}
				rows, err := models.Run(exec, trainer.Bytes(images))
				if err != nil {
					return err
				}
				copy(logits[first*classes:], rows)
			}
			return ctx.Err()
		})
	}
	return func(ctx context.Context) ([]float32, error) {
		logits := make([]float32, count*classes)
		var group errgroup.Group
		for _, lane := range lanes {
			group.Go(func() error { return lane(ctx, logits) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(logits, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }) {
			return nil, errors.New("the validation scores are no longer finite: lower the learning rate")
		}
		return logits, nil
	}, nil
}
