// Package plainmae is the masked autoencoder of He et al. (2022): one ratio, and a single cosine after a warm-up.
package plainmae

import (
	"context"
	"errors"
	"fmt"

	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/pretrain"
)

// Settings are what differs from CurriMAE's pretraining.
type Settings struct {
	// Masking is the percentage of patches hidden.
	Masking int `json:"masking" yaml:"masking"`
	// Warmup takes the place of pretrain.warmup, which is that of CurriMAE's shorter cycles.
	Warmup float64 `json:"warmup" yaml:"warmup"`
}

// Validate implements method.Method.
func (s Settings) Validate(setup method.Setup) error {
	if !(s.Warmup >= 0 && s.Warmup < 1) {
		return errors.New("warmup must be at least 0 and below 1")
	}
	return setup.ValidateMasking(s.Masking)
}

// Plan fine-tunes the one encoder.
func (s Settings) Plan(setup method.Setup) method.Plan {
	setup.Pretrain.Warmup = s.Warmup
	return method.Plan{
		Stages: 1, View: pretrain.View(setup.Preprocess),
		Pretrain: func(_ context.Context, in pretrain.Input) ([]pretrain.Stage, error) {
			epochs, perEpoch := setup.Pretrain.Length(in.Images.Len(), 1)
			return []pretrain.Stage{setup.Masked(in).Stage(fmt.Sprintf("mask %d%%", s.Masking), s.Masking, epochs, perEpoch)}, nil
		},
		Encoder: setup.Autoencoder().EncoderSpecs(), Classifier: setup.Classifier, Networks: method.Last("mae", 1),
		Unread: []string{"pretrain.warmup"},
	}
}
