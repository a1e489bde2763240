// Package distil trains one network to score as an ensemble does (Hinton et al. 2015). Teacher and student see the
// same augmented and blended views (Beyer et al. 2022).
package distil

import (
	"context"
	"image"
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/trainer"
)

// Job is the training of a run's student.
type Job struct {
	Settings
	// Finetuning is the job that made the networks, and Read gives the weights of one.
	Finetuning finetune.Job
	Read       func(name string) (weights.Set, error)
	// More is unlabelled images, or nil.
	More trainer.Images
}

// Run trains the student. The result is the checkpoint's Best.
func (j Job) Run(ctx context.Context, teacher Teacher, resume trainer.Resume) (trainer.Checkpoint, error) {
	start, err := j.Read(teacher.Start)
	if err != nil {
		return trainer.Checkpoint{}, err
	}
	j.Finetuning.Settings = j.scale(j.Finetuning.Settings)
	task := j.Finetuning.Task(export.Student)
	if task.Frozen, err = j.frozen(teacher); err != nil {
		return trainer.Checkpoint{}, err
	}
	j.Finetuning.Train = j.Finetuning.Labelled()
	task.Loss, task.Inputs, task.Resume = j.loss(teacher), j.inputs, resume
	return j.Finetuning.Fit(ctx, task, trainer.State{Weights: start})
}

// loss is the cross-entropy against a target that the labels have their weight of, and the teacher the rest.
func (j Job) loss(teacher Teacher) func(models.Params, []*graph.Node) trainer.Outcome {
	crossEntropy, classes := j.Finetuning.CrossEntropy(), j.Finetuning.Network.Describe().Classes
	return func(p models.Params, inputs []*graph.Node) trainer.Outcome {
		labels, rest := vit.Span(inputs[1], 0, classes), vit.Span(inputs[1], classes, classes+1)
		targets := graph.Add(labels, graph.Mul(rest, j.softScores(p, teacher, trainer.Levels(inputs[0]))))
		out := j.Finetuning.Forward(p, inputs)
		return trainer.Outcome{Loss: crossEntropy(graph.DivScalar(out.Logits, j.Temperature), targets), Statistics: out.Statistics}
	}
}

// inputs are as fine-tuning's, but that a row of labels is weighted, and ends in the weight of the teacher.
func (j Job) inputs(examples []trainer.Example) ([]any, error) {
	classes := j.Finetuning.Network.Describe().Classes
	views, targets := make([]*image.Gray, len(examples)), make([]float32, len(examples)*(classes+1))
	for i, example := range examples {
		view, labels, err := j.view(example.Index, example.RNG)
		if err == nil && example.RNG.Float64() < j.Mixup {
			view, err = j.blend(view, example.RNG)
			labels = nil
		}
		if err != nil {
			return nil, err
		}
		row := targets[i*(classes+1):]
		if views[i], row[classes] = view, 1; labels != nil {
			row[classes] -= float32(j.Labels)
		}
		for class, present := range labels {
			if present {
				row[class] = float32(j.Labels)
			}
		}
	}
	return append([]any{trainer.Bytes(views), tensors.FromFlatDataAndDimensions(targets, len(examples), classes+1)}, j.Finetuning.Draws(examples)...), nil
}

// view shows the training image at index, or in its place an unlabelled one.
func (j Job) view(index int, rng *rand.Rand) (_ *image.Gray, labels []bool, err error) {
	var source *image.Gray
	if j.More != nil && rng.Float64() < j.Unlabeled {
		source, err = j.More.Image(rng.IntN(j.More.Len()))
	} else {
		source, err = j.Finetuning.Train.Image(index)
		labels = j.Finetuning.Train.Labels(index)
	}
	if err != nil {
		return nil, nil, err
	}
	return j.Finetuning.View(source, rng), labels, nil
}

// blend lays a view of any image over view, at a uniform strength.
func (j Job) blend(view *image.Gray, rng *rand.Rand) (*image.Gray, error) {
	other, _, err := j.view(rng.IntN(j.Finetuning.Train.Len()), rng)
	if err != nil {
		return nil, err
	}
	blended, strength := image.NewGray(view.Rect), rng.IntN(257)
	for i := range blended.Pix {
		blended.Pix[i] = uint8((int(view.Pix[i])*(256-strength) + int(other.Pix[i])*strength + 128) >> 8)
	}
	return blended, nil
}
