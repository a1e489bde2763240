package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/resnet"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
)

var archs = map[string]vit.Arch{
	"vit-t16": {Patch: 16, Stack: vit.Stack{Width: 192, Depth: 12, Heads: 3}},
	"vit-s16": {Patch: 16, Stack: vit.Stack{Width: 384, Depth: 12, Heads: 6}},
	"vit-b16": {Patch: 16, Stack: vit.Stack{Width: 768, Depth: 12, Heads: 12}},
	"vit-l16": {Patch: 16, Stack: vit.Stack{Width: 1024, Depth: 24, Heads: 16}},
}

// Arch describes the network that a file of weights holds.
type Arch func(network.Signature, weights.Set) network.Classifier

// LoadArch reads a named architecture, or else a YAML file like a recipe's model part.
func LoadArch(name string) (Arch, error) {
	if name == "resnet34" {
		return func(s network.Signature, _ weights.Set) network.Classifier {
			return resnet.Classifier{Arch: resnet.ResNet34(), Signature: s}
		}, nil
	}
	arch, named := archs[name]
	if !named {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("arch must be vit-t16, vit-s16, vit-b16, vit-l16, resnet34 or a YAML file: %w", err)
		}
		if err := DecodeStrictly(text, &arch); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return func(s network.Signature, set weights.Set) network.Classifier {
		transformer := network.ViTOf(arch, s, set)
		slog.Info("the weights' names tell how the head pools", "pooling", transformer.Pooling)
		return transformer
	}, nil
}

// LoadPreprocess reads a named way to prepare images, or else a YAML file like a recipe's preprocess part.
func LoadPreprocess(name string) (dicomio.Preprocess, error) {
	if preset, ok := dicomio.Preset(name); ok {
		return preset, nil
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return dicomio.Preprocess{}, fmt.Errorf("preprocess must be imagenet, medical-mae or a YAML file: %w", err)
	}
	// A wrong guess at the crop gives plausible wrong scores, so resize has no default.
	const unset = -1
	preprocess := dicomio.Preprocess{Resize: unset}
	err = DecodeStrictly(text, &preprocess)
	if err == nil && preprocess.Resize == unset {
		err = errors.New("resize is missing: give the shorter side before the centre crop, or 0 for the whole image")
	}
	if err = cmp.Or(err, preprocess.Validate()); err != nil {
		return dicomio.Preprocess{}, fmt.Errorf("%s: %w", name, err)
	}
	return preprocess, nil
}
