// Package finetune turns a pretrained encoder into a classifier.
package finetune

import (
	"context"
	"image"
	"io"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/trainer"
)

// Labelled is decoded images and a row of labels for each.
type Labelled interface {
	trainer.Images
	Labels(i int) []bool
}

// Job is what the fine-tunings of a run have in common.
type Job struct {
	Settings
	Backend compute.Backend
	Network vit.Classifier
	Seed    uint64
	// Train is decoded as View says, and Validation as it is served.
	Train, Validation Labelled
	Progress          io.Writer
}

// View is the picture that crops are taken from. It has the aspect that serving gives the image, and twice
// the input's resolution, so that small crops keep their detail.
func View(encoder vit.Encoder) dataset.View {
	if encoder.Input.Resize == 0 {
		return dataset.Square(2 * encoder.Input.Size)
	}
	return dataset.Shrunk(2 * encoder.Input.Size)
}

// Run trains the whole network, starting from the weights of a pretrained encoder. The result is the checkpoint's Best.
func (j Job) Run(ctx context.Context, name string, encoder weights.Set, resume trainer.Resume) (trainer.Checkpoint, error) {
	t, cycle, err := j.Prepare(name, encoder, resume)
	if err != nil {
		return trainer.Checkpoint{}, err
	}
	defer t.Close()
	if cycle.Validate, err = j.validator(t.Store); err != nil {
		return trainer.Checkpoint{}, err
	}
	return t.Fit(ctx, cycle)
}

// Prepare returns the trainer and the cycle of Run, without validation. The caller closes the trainer.
func (j Job) Prepare(name string, encoder weights.Set, resume trainer.Resume) (*trainer.Trainer, trainer.Cycle, error) {
	specs := j.Network.Specs()
	start := weights.Init(specs, trainer.Random(j.Seed, name, "head"))
	for tensorName := range start {
		if pretrained, ok := encoder[tensorName]; ok {
			start[tensorName] = pretrained
		}
	}
	balance := positiveWeights(j.Train, j.BalanceLabels)
	loss := func(p models.Params, inputs []*graph.Node) *graph.Node {
		return crossEntropy(j.Network.Task, j.Network.Forward(p, trainer.Levels(inputs[0]), inputs[1]).Logits, inputs[2], balance)
	}
	t, err := trainer.New(j.Backend, specs, resume.State(trainer.State{Weights: start}), j.optimiser(j.Network), loss, j.Lanes())
	epochs, perEpoch := j.Length(j.Train.Len(), 1)
	return t, trainer.Cycle{
		Settings: j.Settings.Settings, Name: name, Seed: j.Seed, Progress: j.Progress,
		Images: j.Train.Len(), Passes: epochs, PerEpoch: perEpoch,
		Inputs: j.inputs, KeepBest: j.Keep == keepBest, Resume: resume,
	}, err
}

// inputs gives each example a view, its DropPath draws and its labels.
func (j Job) inputs(examples []trainer.Example) ([]any, error) {
	var views []*image.Gray
	var scales []float32
	labels := make([]float32, len(examples)*j.Network.Classes)
	for i, example := range examples {
		source, err := j.Train.Image(example.Index)
		if err != nil {
			return nil, err
		}
		views = append(views, j.Augment.Apply(source, j.Network.Input, example.RNG))
		scales = append(scales, j.branchScales(j.Network.Depth, example.RNG)...)
		for class, present := range j.Train.Labels(example.Index) {
			if present {
				labels[i*j.Network.Classes+class] = 1
			}
		}
	}
	return []any{
		trainer.Bytes(views),
		tensors.FromFlatDataAndDimensions(scales, len(examples), 2*j.Network.Depth),
		tensors.FromFlatDataAndDimensions(labels, len(examples), j.Network.Classes),
	}, nil
}
