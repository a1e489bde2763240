// Package baseline is what the papers compare their pretraining with: none, supervised pretraining, and weights
// from elsewhere. Each takes a transformer or a ResNet.
package baseline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/pretrain"
	"github.com/currimae/currimae/training/trainer"
)

// Scratch trains a classifier with no pretraining.
type Scratch struct{}

// Validate implements method.Method.
func (Scratch) Validate(setup method.Setup) error { return setup.ValidateModel() }

// Plan has no stages.
func (Scratch) Plan(setup method.Setup) method.Plan {
	return method.Plan{
		Classifier: func(s network.Signature) network.Classifier { return untrained(setup, s) },
		Networks:   []method.Network{{Name: "scratch"}},
		Unread:     []string{"finetune.layer_decay"},
	}
}

// Supervised pretrains on the labels of the pretraining images, and keeps the last epoch.
// Its settings take the place of those under pretrain, which suit an autoencoder.
type Supervised struct {
	Epochs   int     `json:"epochs" yaml:"epochs"`
	BaseRate float64 `json:"base_rate" yaml:"base_rate"`
	Warmup   float64 `json:"warmup" yaml:"warmup"`
}

func (s Supervised) over(shared trainer.Settings) trainer.Settings {
	shared.Epochs, shared.BaseRate, shared.Warmup = s.Epochs, s.BaseRate, s.Warmup
	return shared
}

// Validate implements method.Method.
func (s Supervised) Validate(setup method.Setup) error {
	return cmp.Or(s.over(setup.Pretrain.Settings).Validate(), setup.ValidateModel())
}

// Plan pretrains as fine-tuning trains, with no layer decay and nothing dropped.
func (s Supervised) Plan(setup method.Setup) method.Plan {
	return method.Plan{
		Stages: 1, View: pretrain.View(setup.Preprocess), Supervised: true,
		Pretrain: func(_ context.Context, in pretrain.Input) ([]pretrain.Stage, error) {
			job := finetune.Job{
				Settings: finetune.Settings{Settings: s.over(setup.Pretrain.Settings), Augment: setup.Pretrain.Augment, LayerDecay: 1},
				Network:  untrained(plain(setup), network.Signature{Input: setup.Preprocess, Task: in.Task, Classes: len(in.Images.Labels(0))}),
				Train:    in.Images,
			}
			return []pretrain.Stage{{Task: job.Task("pretraining")}}, nil
		},
		Encoder: encoderOf(setup), Classifier: setup.Classifier, Networks: method.Last("supervised", 1),
		Unread: []string{"pretrain.epochs", "pretrain.base_rate", "pretrain.warmup", "pretrain.decoder"},
	}
}

// plain keeps the settings of fine-tuning from having a part in a snapshot.
func plain(setup method.Setup) method.Setup {
	setup.Finetune = finetune.Settings{Pooling: vit.TokenPooling}
	return setup
}

// encoderOf declares all of a classifier but its head.
func encoderOf(setup method.Setup) []weights.Spec {
	classifier := plain(setup).Classifier(network.Signature{Input: setup.Preprocess, Classes: 1})
	return slices.DeleteFunc(network.Stored(classifier), func(spec weights.Spec) bool { return isHead(spec.Name) })
}

func isHead(name string) bool {
	return strings.HasPrefix(name, "head.") || strings.HasPrefix(name, "fc.")
}

// untrained is a classifier whose weights all start fresh.
func untrained(setup method.Setup, s network.Signature) network.Classifier {
	if setup.Model.Kind == method.ViT {
		return timmStart{setup.Classifier(s)}
	}
	return setup.Classifier(s)
}

// timmStart draws a transformer's linear weights, class token and positions as timm does.
type timmStart struct{ network.Classifier }

// Below is always 0: layer decay spares what the lower layers have learnt, and these have learnt nothing.
func (timmStart) Below(string) int { return 0 }

func (t timmStart) Specs() []weights.Spec {
	specs := t.Classifier.Specs()
	for i, spec := range specs {
		if len(spec.Shape) > 1 {
			specs[i].Fill = weights.Normal(0.02)
		}
	}
	return specs
}
