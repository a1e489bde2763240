package method

import (
	"errors"
	"fmt"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/mae"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/resnet"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/pretrain"
)

// The kinds of Model.
const (
	ViT    = "vit"
	ResNet = "resnet"
)

// Model is the network of every method that has none of its own.
type Model struct {
	// Kind says which of the sizes count.
	Kind     string `json:"kind" yaml:"kind"`
	vit.Arch `yaml:",inline"`
	ResNet   resnet.Arch `json:"resnet" yaml:"resnet"`
}

// Setup is the part of a recipe that methods share.
type Setup struct {
	Model      Model              `json:"model" yaml:"model"`
	Preprocess dicomio.Preprocess `json:"preprocess" yaml:"preprocess"`
	// Init names files of weights from elsewhere.
	Init     []string          `json:"init,omitempty" yaml:"init,flow"`
	Pretrain pretrain.Settings `json:"pretrain" yaml:"pretrain"`
	Finetune finetune.Settings `json:"finetune" yaml:"finetune"`
}

// Encoder is the Model as a transformer.
func (s Setup) Encoder() vit.Encoder { return vit.Encoder{Arch: s.Model.Arch, Input: s.Preprocess} }

// Autoencoder is the masked autoencoder around the Encoder.
func (s Setup) Autoencoder() mae.MAE {
	return mae.MAE{Encoder: s.Encoder(), Decoder: s.Pretrain.Decoder}
}

// Classifier is the Model with a head.
func (s Setup) Classifier(signature network.Signature) network.Classifier {
	if s.Model.Kind == ResNet {
		return resnet.Classifier{Arch: s.Model.ResNet, Signature: signature}
	}
	return network.ViT{DropPath: s.Finetune.DropPath, Classifier: vit.Classifier{
		Encoder: s.Encoder(), Pooling: s.Finetune.Pooling, Task: signature.Task, Classes: signature.Classes,
	}}
}

// ValidateModel reports a Model that cannot work.
func (s Setup) ValidateModel() error {
	if s.Model.Kind != ViT && s.Model.Kind != ResNet {
		return fmt.Errorf("model: kind must be vit or resnet, not %q", s.Model.Kind)
	}
	return s.Classifier(network.Signature{Input: s.Preprocess, Classes: 1}).Validate()
}

// ValidateMasking reports what keeps the Autoencoder from training with the given percentages hidden.
func (s Setup) ValidateMasking(percentages ...int) error {
	if err := s.ValidateModel(); err != nil {
		return err
	}
	if s.Model.Kind != ViT {
		return errors.New("a masked autoencoder needs model.kind vit")
	}
	if err := s.Pretrain.Decoder.Validate(); err != nil {
		return fmt.Errorf("pretrain.decoder: %w", err)
	}
	for _, percent := range percentages {
		if network := s.Autoencoder(); network.Visible(percent) < 1 || network.Visible(percent) >= network.Patches() {
			return fmt.Errorf("masking %d%% of %d patches must leave some in view and hide some", percent, network.Patches())
		}
	}
	return nil
}

// Masked is the plain pretraining of the Autoencoder on the given images.
func (s Setup) Masked(in pretrain.Input) pretrain.Masked {
	return pretrain.Masked{Settings: s.Pretrain, Input: in, Encoder: s.Encoder(), Network: s.Autoencoder()}
}
