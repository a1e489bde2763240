// Package pretrain is what the methods' pretraining has in common.
package pretrain

import (
	"cmp"
	"image"

	"github.com/gomlx/compute"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/augment"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/trainer"
)

// Settings are the pretraining part of a recipe.
type Settings struct {
	trainer.Settings `yaml:",inline"`
	Decoder          vit.Stack      `json:"decoder" yaml:"decoder"`
	Augment          augment.Policy `json:"augment" yaml:"augment"`
}

// Validate reports the first setting that cannot work. The decoder is for the methods that have one to check.
func (s Settings) Validate() error { return cmp.Or(s.Settings.Validate(), s.Augment.Validate()) }

// Optimiser spares the vectors, which are the biases and norms, from decay.
func (s Settings) Optimiser() trainer.AdamW {
	return trainer.AdamW{Betas: s.Betas, Rule: func(_ string, shape []int) trainer.Rule {
		if len(shape) == 1 {
			return trainer.Rule{RateScale: 1}
		}
		return trainer.Rule{RateScale: 1, WeightDecay: s.WeightDecay}
	}}
}

// View is the square that crops are taken from: 256 pixels for an input of 224, or each hip as it is served.
func View(input dicomio.Preprocess) dataset.View {
	if input.NeedsLandmarks() {
		return dataset.AsServed(input)
	}
	return dataset.Square(input.Size * 256 / 224)
}

// Input is what a run gives a method to pretrain with.
type Input struct {
	Backend compute.Backend
	Seed    uint64
	// Images are in the method's view. They have labels, of Task, only if the method asked for them.
	Images trainer.Labelled
	Task   bundle.Task
}

// Stage is one cycle of pretraining. The run fills in its Seed, Resume and Progress.
type Stage struct {
	trainer.Task
	// Masking is the percentage of patches that a transformer's stage hides.
	Masking int
	// Sheet, if set, draws what the stage's snapshot makes of some images.
	Sheet func(snapshot weights.Set) (*image.Gray, error)
}

// Start is the state before the first stage.
func (s Stage) Start() trainer.State {
	return trainer.State{Weights: weights.Init(s.Stored(), trainer.Random(s.Seed, "autoencoder"))}
}
