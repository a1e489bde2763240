package finetune

import (
	"context"
	"errors"
	"image"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/training/trainer"
)

// validationBatch keeps the activations of a forward pass near the processor's cache.
const validationBatch = 16

// validator returns a function that gives the mean cost of the validation images under the weights in store.
// It holds one batch for each lane, and adds their costs in the order of the images.
func (j Job) validator(store *models.Store) (_ func(context.Context) (float64, error), err error) {
	lanes := make([]*model.Exec, j.Lanes())
	for lane := range lanes {
		if lanes[lane], err = store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
			return []*graph.Node{j.Network.Forward(p, trainer.Levels(inputs[0]), nil).Logits}
		}); err != nil {
			return nil, err
		}
	}
	count := j.Validation.Len()
	return func(ctx context.Context) (total float64, _ error) {
		for next := 0; next < count && ctx.Err() == nil; {
			var wave errgroup.Group
			costs := make([]float64, len(lanes))
			for lane := 0; lane < len(lanes) && next < count; lane, next = lane+1, next+validationBatch {
				first := next
				wave.Go(func() (err error) {
					costs[lane], err = j.batchCost(lanes[lane], first, min(validationBatch, count-first))
					return err
				})
			}
			if err := wave.Wait(); err != nil {
				return 0, err
			}
			for _, cost := range costs {
				total += cost
			}
		}
		return total / float64(count), ctx.Err()
	}, nil
}

func (j Job) batchCost(logitsOf *model.Exec, first, count int) (_ float64, err error) {
	images, labels := make([]*image.Gray, count), make([][]bool, count)
	for i := range images {
		if images[i], err = j.Validation.Image(first + i); err != nil {
			return 0, err
		}
		labels[i] = j.Validation.Labels(first + i)
	}
	logits, err := models.Run(logitsOf, trainer.Bytes(images))
	if err != nil {
		return 0, err
	}
	if slices.ContainsFunc(logits, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }) {
		return 0, errors.New("the validation scores are no longer finite: lower the learning rate")
	}
	return validationCost(j.Network.Task, logits, labels), nil
}
