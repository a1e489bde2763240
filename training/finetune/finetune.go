// Package finetune turns a pretrained encoder into a classifier.
package finetune

import (
	"context"
	"image"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/trainer"
)

// Custom is where a method's fine-tuning differs from the shared one. What is zero does not.
type Custom struct {
	// View is how the training images are cached, and Augment makes a model's input of such a picture, which it
	// must not change.
	View    dataset.View
	Augment func(source *image.Gray, rng *rand.Rand) *image.Gray
	// Cost judges an epoch by the logits of all the validation images, and Keeping picks the best by their costs.
	Cost    func(logits []float32, labels [][]bool) float64
	Keeping trainer.Keeping
}

// Job is what the fine-tunings of a run have in common.
type Job struct {
	Settings
	Custom  Custom
	Backend compute.Backend
	Network network.Classifier
	Seed    uint64
	// Train is decoded as Custom.ViewFor says, and Validation, which may be nil, as it is served.
	Train, Validation trainer.Labelled
	Progress          io.Writer
}

// ViewFor is the picture that crops are taken from. Unless the method has its own, it has the aspect that serving
// gives the image, and twice the input's resolution, so that small crops keep their detail.
func (c Custom) ViewFor(input dicomio.Preprocess) dataset.View {
	switch {
	case c.View.Name != "":
		return c.View
	case input.NeedsLandmarks():
		return dataset.AsServed(input)
	case input.Resize == 0:
		return dataset.Square(2 * input.Size)
	}
	return dataset.Shrunk(2 * input.Size)
}

// Run trains the whole network, starting from the weights of a pretrained encoder. The result is the checkpoint's Best.
func (j Job) Run(ctx context.Context, name string, encoder weights.Set, resume trainer.Resume) (trainer.Checkpoint, error) {
	task := j.Task(name)
	task.Resume = resume
	return j.Fit(ctx, task, j.Start(name, encoder))
}

// Fit runs a task that trains the job's network, with validation.
func (j Job) Fit(ctx context.Context, task trainer.Task, start trainer.State) (trainer.Checkpoint, error) {
	t, err := task.Open(j.Backend, start)
	if err != nil {
		return trainer.Checkpoint{}, err
	}
	defer t.Close()
	if task.Validate, err = j.validator(t.Store); err != nil {
		return trainer.Checkpoint{}, err
	}
	return t.Fit(ctx, task.Cycle)
}

// Start has the encoder's weights where the network has a use for them, and fresh ones elsewhere.
func (j Job) Start(name string, encoder weights.Set) trainer.State {
	start := weights.Init(network.Stored(j.Network), trainer.Random(j.Seed, name, "head"))
	for tensorName := range start {
		if pretrained, ok := encoder[tensorName]; ok {
			start[tensorName] = pretrained
		}
	}
	return trainer.State{Weights: start}
}

// Task is the training of Run, without validation.
func (j Job) Task(name string) trainer.Task {
	j.Train = j.Labelled()
	loss := j.CrossEntropy()
	epochs, perEpoch := j.Length(j.Train.Len(), 1)
	return trainer.Task{
		Objective: trainer.Objective{
			Specs: j.Network.Specs(), Statistics: j.Network.Statistics(),
			Loss: func(p models.Params, inputs []*graph.Node) trainer.Outcome {
				out := j.Forward(p, inputs)
				return trainer.Outcome{Loss: loss(out.Logits, inputs[1]), Statistics: out.Statistics}
			},
		},
		Optimiser: j.optimiser(j.Network),
		Cycle: trainer.Cycle{
			Settings: j.Settings.Settings, Name: name, Seed: j.Seed, Progress: j.Progress,
			Images: j.Train.Len(), Passes: epochs, PerEpoch: perEpoch,
			Inputs: j.Inputs, KeepBest: j.Keep == keepBest, Keeping: j.Custom.Keeping,
		},
	}
}

// Labelled is the Share of the training images whose labels are used. It is the same under every seed.
func (j Job) Labelled() trainer.Labelled {
	if j.Share == 0 || j.Share == 1 {
		return j.Train
	}
	places := make([]int32, int(math.Ceil(j.Share*float64(j.Train.Len()))))
	for i, place := range trainer.Random(0, "share").Perm(j.Train.Len())[:len(places)] {
		places[i] = int32(place)
	}
	slices.Sort(places)
	return trainer.Subset{Of: j.Train, Places: places}
}

// Forward runs the network, as it trains, on what Inputs gave.
func (j Job) Forward(p models.Params, inputs []*graph.Node) network.Outputs {
	mode := network.Mode{Training: true}
	if len(inputs) > 2 {
		mode.Draws = inputs[2]
	}
	return j.Network.Forward(p, trainer.Levels(inputs[0]), mode)
}

// Inputs gives each example a view, its labels, and its Draws.
func (j Job) Inputs(examples []trainer.Example) ([]any, error) {
	classes := j.Network.Describe().Classes
	views, labels := make([]*image.Gray, len(examples)), make([]float32, len(examples)*classes)
	for i, example := range examples {
		source, err := j.Train.Image(example.Index)
		if err != nil {
			return nil, err
		}
		views[i] = j.View(source, example.RNG)
		for class, present := range j.Train.Labels(example.Index) {
			if present {
				labels[i*classes+class] = 1
			}
		}
	}
	return append([]any{trainer.Bytes(views), tensors.FromFlatDataAndDimensions(labels, len(examples), classes)}, j.Draws(examples)...), nil
}

// View draws the model's input from a cached picture.
func (j Job) View(source *image.Gray, rng *rand.Rand) *image.Gray {
	if j.Custom.Augment != nil {
		return j.Custom.Augment(source, rng)
	}
	return j.Augment.Apply(source, j.Network.Describe().Input, rng)
}

// Draws is one more input for a network that drops something, and none for another.
func (j Job) Draws(examples []trainer.Example) []any {
	var draws []float32
	for _, example := range examples {
		draws = append(draws, j.Network.Draw(example.RNG)...)
	}
	if len(draws) == 0 {
		return nil
	}
	return []any{tensors.FromFlatDataAndDimensions(draws, len(examples), len(draws)/len(examples))}
}
