// Package recipe reads the settings of a training run.
package recipe

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/pretrain"
)

// Default is the recipe that a file builds on unless it names another.
const Default = "small"

//go:embed builtin/*.yaml
var builtin embed.FS

// Recipe is every setting of a run but its data and seed.
type Recipe struct {
	// Task is taken from the layout of the data when it is empty.
	Task bundle.Task `json:"task,omitempty" yaml:"task"`
	// NeedsUnlabeled refuses to pretrain on the labelled images for want of others.
	NeedsUnlabeled bool `json:"needs_unlabeled" yaml:"needs_unlabeled"`
	// Validation is the share of the labelled images that is held out.
	Validation float64            `json:"validation" yaml:"validation"`
	Model      vit.Arch           `json:"model" yaml:"model"`
	Preprocess dicomio.Preprocess `json:"preprocess" yaml:"preprocess"`
	Pretrain   pretrain.Settings  `json:"pretrain" yaml:"pretrain"`
	Finetune   finetune.Settings  `json:"finetune" yaml:"finetune"`
	// Accept goes into the bundle, and has no part in training.
	Accept accept.Rules `json:"accept,omitzero" yaml:"accept"`
}

// Encoder is the network that the recipe trains.
func (r Recipe) Encoder() vit.Encoder { return vit.Encoder{Arch: r.Model, Input: r.Preprocess} }

// Load reads a built-in recipe by its name, or else a YAML file.
func Load(name string) (Recipe, error) {
	if text, err := builtin.ReadFile("builtin/" + name + ".yaml"); err == nil {
		return parse(text, "")
	}
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return Recipe{}, fmt.Errorf("recipe %q is no file, and none of small, cxr and oct", name)
	}
	if err != nil {
		return Recipe{}, err
	}
	r, err := parse(text, Default)
	if err != nil {
		return Recipe{}, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
}

// parse lays text over the built-in recipe that it names as its base.
func parse(text []byte, defaultBase string) (Recipe, error) {
	var file struct {
		Base   string `yaml:"base"`
		Recipe `yaml:",inline"`
	}
	if err := decodeStrictly(text, &file); err != nil {
		return Recipe{}, err
	}
	base := cmp.Or(file.Base, defaultBase)
	if base == "" {
		return file.Recipe, nil
	}
	baseText, err := builtin.ReadFile("builtin/" + base + ".yaml")
	if err != nil {
		return Recipe{}, fmt.Errorf("base %q is none of small, cxr and oct", base)
	}
	if file.Recipe, err = parse(baseText, ""); err != nil {
		return Recipe{}, err
	}
	err = decodeStrictly(text, &file)
	return file.Recipe, err
}

// With returns the recipe after settings such as "finetune.epochs=10", once all of it is valid.
func (r Recipe) With(settings []string) (Recipe, error) {
	for _, setting := range settings {
		key, text, _ := strings.Cut(setting, "=")
		if strings.TrimSpace(text) == "" {
			return Recipe{}, fmt.Errorf("--set %s: write KEY=VALUE", setting)
		}
		var nested string
		for depth, name := range strings.Split(key, ".") {
			nested += fmt.Sprintf("\n%*s%q: ", depth, "", strings.TrimSpace(name))
		}
		text = nested + text
		if err := decodeStrictly([]byte(text), &r); err != nil {
			return Recipe{}, fmt.Errorf("--set %s: %w", setting, err)
		}
	}
	if err := r.validate(); err != nil {
		return Recipe{}, fmt.Errorf("recipe: %w", err)
	}
	return r, nil
}

func (r Recipe) validate() error {
	if r.Task != "" && r.Task != bundle.MultiLabel && r.Task != bundle.MultiClass {
		return fmt.Errorf("task must be multilabel or multiclass, not %q", r.Task)
	}
	if !(r.Validation > 0 && r.Validation <= 0.5) {
		return errors.New("validation must be above 0 and at most 0.5")
	}
	if err := r.Encoder().Validate(); err != nil {
		return err
	}
	if err := r.Pretrain.Validate(r.Encoder()); err != nil {
		return fmt.Errorf("pretrain: %w", err)
	}
	if err := r.Finetune.Validate(); err != nil {
		return fmt.Errorf("finetune: %w", err)
	}
	if err := r.Accept.Validate(); err != nil {
		return fmt.Errorf("accept: %w", err)
	}
	return nil
}
