// Package pretrain is CurriMAE (Yoon and Kang, 2025): a masked autoencoder that sees less of each image from
// stage to stage, with one cosine cycle of the learning rate and one snapshot for each stage.
package pretrain

import (
	"context"
	"fmt"
	"image"
	"io"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/mae"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/trainer"
)

// Job is the pretraining of one encoder.
type Job struct {
	Settings
	Backend compute.Backend
	Encoder vit.Encoder
	Seed    uint64
	// Images are decoded as View says.
	Images   trainer.Images
	Progress io.Writer
}

// View is the square that crops are taken from: 256 pixels for an input of 224.
func View(encoder vit.Encoder) dataset.View { return dataset.Square(encoder.Input.Size * 256 / 224) }

// Network is the autoencoder that the settings build around encoder.
func (s Settings) Network(encoder vit.Encoder) mae.MAE {
	return mae.MAE{Encoder: encoder, Decoder: s.Decoder}
}

// Start is the state before the first stage.
func (j Job) Start() trainer.State {
	return trainer.State{Weights: weights.Init(j.Network(j.Encoder).Specs(), trainer.Random(j.Seed, "autoencoder"))}
}

// Stage trains one stage, counted from 0, and returns what it leaves.
// Weights and moments run on from the state that the stage before left.
func (j Job) Stage(ctx context.Context, stage int, from trainer.State, resume trainer.Resume) (trainer.Checkpoint, error) {
	t, cycle, err := j.Prepare(stage, from, resume)
	if err != nil {
		return trainer.Checkpoint{}, err
	}
	defer t.Close()
	return t.Fit(ctx, cycle)
}

// Prepare returns the trainer and the cycle of a stage. The caller closes the trainer.
func (j Job) Prepare(stage int, from trainer.State, resume trainer.Resume) (*trainer.Trainer, trainer.Cycle, error) {
	network := j.Network(j.Encoder)
	visible := network.Visible(j.Masking[stage])
	loss := func(p models.Params, inputs []*graph.Node) *graph.Node {
		return network.Loss(p, trainer.Levels(inputs[0]), inputs[1], visible)
	}
	t, err := trainer.New(j.Backend, network.Specs(), resume.State(from), trainer.AdamW{Betas: j.Betas, Rule: j.rule}, loss, j.Lanes())
	epochs, perEpoch := j.Length(j.Images.Len(), Stages)
	return t, trainer.Cycle{
		Settings: j.Settings.Settings, Seed: j.Seed, Progress: j.Progress,
		Name:   fmt.Sprintf("stage %d (mask %d%%)", stage+1, j.Masking[stage]),
		Images: j.Images.Len(), Passes: j.stageEpochs(epochs)[stage], PerEpoch: perEpoch, DropPartialBatch: true,
		Inputs: j.inputs, Resume: resume,
	}, err
}

// rule spares the vectors, which are the biases and norms, from decay.
func (s Settings) rule(_ string, shape []int) trainer.Rule {
	if len(shape) == 1 {
		return trainer.Rule{RateScale: 1}
	}
	return trainer.Rule{RateScale: 1, WeightDecay: s.WeightDecay}
}

func (j Job) inputs(examples []trainer.Example) ([]any, error) {
	views, orders, err := j.views(examples)
	if err != nil {
		return nil, err
	}
	return j.tensors(views, orders), nil
}

// views gives each example a view and a fresh order of its patches.
func (j Job) views(examples []trainer.Example) (views []*image.Gray, orders []int32, err error) {
	for _, example := range examples {
		source, err := j.Images.Image(example.Index)
		if err != nil {
			return nil, nil, err
		}
		views = append(views, j.Augment.Apply(source, j.Encoder.Input, example.RNG))
		for _, patch := range example.RNG.Perm(j.Encoder.Patches()) {
			orders = append(orders, int32(patch))
		}
	}
	return views, orders, nil
}

func (j Job) tensors(views []*image.Gray, orders []int32) []any {
	return []any{trainer.Bytes(views), tensors.FromFlatDataAndDimensions(orders, len(views), j.Encoder.Patches())}
}
