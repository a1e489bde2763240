// Package hip is the anatomy-aware masked autoencoder of van Beusekom (2025), for osteoarthritis of the hip.
//
// A residual CNN redraws the crop around a femoral head, of which half the eligible patches are hidden. The joint
// space decides which are eligible. Its encoder is then fine-tuned on augmented crops to tell a grade of 2 or more.
package hip

import (
	"cmp"
	"context"
	"errors"

	"github.com/currimae/currimae/models/hipnet"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/pretrain"
	"github.com/currimae/currimae/training/trainer"
)

// Settings are the method's part of a recipe.
type Settings struct {
	Masking `yaml:",inline"`
	Model   hipnet.Arch `json:"model" yaml:"model"`
}

func (s Settings) autoencoder(setup method.Setup) hipnet.Autoencoder {
	return hipnet.Autoencoder{Arch: s.Model, Input: setup.Preprocess}
}

// Validate implements method.Method.
func (s Settings) Validate(setup method.Setup) error {
	if !setup.Preprocess.NeedsLandmarks() {
		return errors.New("the method needs preprocess.landmarks: start from the recipe hip or hip-small")
	}
	return cmp.Or(s.autoencoder(setup).Validate(), s.Masking.Validate(setup.Preprocess.Size))
}

// Plan pretrains once, and fine-tunes that encoder.
func (s Settings) Plan(setup method.Setup) method.Plan {
	return method.Plan{
		Stages: 1, View: withRegion(setup.Preprocess),
		Pretrain: func(_ context.Context, in pretrain.Input) ([]pretrain.Stage, error) {
			return []pretrain.Stage{pretraining{in, s.Masking, s.autoencoder(setup)}.stage(setup.Pretrain)}, nil
		},
		Encoder: s.Model.EncoderSpecs(),
		Classifier: func(signature network.Signature) network.Classifier {
			return hipnet.Classifier{Arch: s.Model, Signature: signature}
		},
		Networks: method.Last("hip", 1),
		Finetune: finetune.Custom{Augment: augment, Cost: lostAUROC, Keeping: trainer.Keeping{Choose: keptEpoch, Window: window}},
		Unread:   []string{"model", "pretrain.decoder", "pretrain.augment", "finetune.augment", "finetune.pooling", "finetune.drop_path"},
	}
}
