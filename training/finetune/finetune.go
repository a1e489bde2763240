// Package finetune turns a pretrained encoder into a classifier.
package finetune

import (
	"context"
	"errors"
	"image"
	"io"
	"math"
	"slices"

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
type Labelled struct {
	Images []*image.Gray
	Labels [][]bool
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

// Result is the weights of the kept epoch, which counts from 1.
type Result struct {
	Weights weights.Set
	Epoch   int
}

// View is the picture that crops are taken from. It has the aspect that serving gives the image, and twice
// the input's resolution, so that small crops keep their detail.
func View(encoder vit.Encoder) dataset.View {
	if encoder.Input.Resize == 0 {
		return dataset.Square(2 * encoder.Input.Size)
	}
	return dataset.Shrunk(2 * encoder.Input.Size)
}

// Run trains the whole network, starting from the weights of a pretrained encoder.
func (j Job) Run(ctx context.Context, name string, encoder weights.Set) (Result, error) {
	specs := j.Network.Specs()
	start := weights.Init(specs, trainer.Random(j.Seed, name, "head"))
	for tensorName := range start {
		if pretrained, ok := encoder[tensorName]; ok {
			start[tensorName] = pretrained
		}
	}
	balance := positiveWeights(j.Train.Labels, j.BalanceLabels)
	loss := func(p models.Params, inputs []*graph.Node) *graph.Node {
		return crossEntropy(j.Network.Task, j.Network.Forward(p, inputs[0], inputs[1]).Logits, inputs[2], balance)
	}
	t, err := trainer.New(j.Backend, specs, trainer.State{Weights: start}, j.optimiser(j.Network), loss, j.Lanes())
	if err != nil {
		return Result{}, err
	}
	defer t.Close()
	logitsOf, err := t.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
		return []*graph.Node{j.Network.Forward(p, inputs[0], nil).Logits}
	})
	if err != nil {
		return Result{}, err
	}

	epochs, perEpoch := j.Length(len(j.Train.Images), 1)
	kept, lowestCost := Result{}, math.Inf(1)
	validate := func(epoch int) error {
		if j.Keep == keepLast && epoch < epochs-1 {
			return nil
		}
		logits, err := models.Predict(ctx, logitsOf, j.Validation.Images)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(logits, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }) {
			return errors.New("the validation scores are no longer finite: lower the learning rate")
		}
		if cost := validationCost(j.Network.Task, logits, j.Validation.Labels); cost < lowestCost {
			lowestCost, kept.Epoch = cost, epoch+1
			kept.Weights, err = t.Read(specs)
		}
		return err
	}
	_, err = t.Fit(ctx, trainer.Cycle{
		Settings: j.Settings.Settings, Name: name, Seed: j.Seed, Progress: j.Progress,
		Images: len(j.Train.Images), Passes: epochs, PerEpoch: perEpoch,
		Inputs: j.inputs, AfterEpoch: validate,
	})
	return kept, err
}

// inputs gives each example a view, its DropPath draws and its labels.
func (j Job) inputs(examples []trainer.Example) []any {
	var views []*image.Gray
	var scales []float32
	labels := make([]float32, len(examples)*j.Network.Classes)
	for i, example := range examples {
		views = append(views, j.Augment.Apply(j.Train.Images[example.Index], j.Network.Input, example.RNG))
		scales = append(scales, j.branchScales(j.Network.Depth, example.RNG)...)
		for class, present := range j.Train.Labels[example.Index] {
			if present {
				labels[i*j.Network.Classes+class] = 1
			}
		}
	}
	return []any{
		models.Batch(views),
		tensors.FromFlatDataAndDimensions(scales, len(examples), 2*j.Network.Depth),
		tensors.FromFlatDataAndDimensions(labels, len(examples), j.Network.Classes),
	}
}
