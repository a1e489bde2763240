// Package recipe reads the settings of a training run.
package recipe

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/distil"
	"github.com/currimae/currimae/training/method"
)

// Default is the recipe that a file builds on unless it names another.
const Default = "small"

//go:embed builtin/*.yaml
var builtin embed.FS

// Recipe is every setting of a run but its data and seed.
type Recipe struct {
	// Method is a key of Methods.
	Method string `json:"method" yaml:"method"`
	// Task is taken from the layout of the data when it is empty.
	Task bundle.Task `json:"task,omitempty" yaml:"task"`
	// NeedsUnlabeled refuses to pretrain on the labelled images for want of others.
	NeedsUnlabeled bool `json:"needs_unlabeled" yaml:"needs_unlabeled"`
	// Validation is the share of the labelled images that is held out.
	Validation   float64 `json:"validation" yaml:"validation"`
	method.Setup `yaml:",inline"`
	Methods      `yaml:",inline"`
	Student      distil.Settings `json:"student" yaml:"student"`
	// Accept goes into the bundle, and has no part in training.
	Accept accept.Rules `json:"accept,omitzero" yaml:"accept"`
}

// Names lists the built-in recipes.
func Names() string { return NamesIn(builtin) }

// IsBuiltIn reports whether Load takes name for a built-in recipe.
func IsBuiltIn(name string) bool { return slices.Contains(strings.Split(Names(), ", "), name) }

// NamesIn lists the YAML files in the folder builtin.
func NamesIn(embedded embed.FS) string {
	files, _ := fs.Glob(embedded, "builtin/*.yaml") // only a malformed pattern fails
	return strings.NewReplacer("builtin/", "", ".yaml", "").Replace(strings.Join(files, ", "))
}

// Load reads a built-in recipe by its name, or else a YAML file.
func Load(name string) (Recipe, error) {
	if text, err := builtin.ReadFile("builtin/" + name + ".yaml"); err == nil {
		return parse(text, "")
	}
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return Recipe{}, fmt.Errorf("recipe %q is no file, and none of %s", name, Names())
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
	if err := DecodeStrictly(text, &file); err != nil {
		return Recipe{}, err
	}
	base := cmp.Or(file.Base, defaultBase)
	if base == "" {
		return file.Recipe, nil
	}
	baseText, err := builtin.ReadFile("builtin/" + base + ".yaml")
	if err != nil {
		return Recipe{}, fmt.Errorf("base %q is none of %s", base, Names())
	}
	if file.Recipe, err = parse(baseText, ""); err != nil {
		return Recipe{}, err
	}
	err = DecodeStrictly(text, &file)
	return file.Recipe, err
}

// With returns the recipe after settings such as "finetune.epochs=10", once all of it is valid.
func (r Recipe) With(settings []string) (Recipe, error) {
	r, err := r.Apply(settings)
	if err != nil {
		return Recipe{}, err
	}
	if err := r.validate(); err != nil {
		return Recipe{}, fmt.Errorf("recipe: %w", err)
	}
	for _, setting := range settings {
		if !r.Reads(setting) {
			return Recipe{}, fmt.Errorf("--set %s would change nothing, as the method is %s", setting, r.Method)
		}
	}
	return r, nil
}

// Apply is With, but for its checks of the whole.
func (r Recipe) Apply(settings []string) (Recipe, error) {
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
		if err := DecodeStrictly([]byte(text), &r); err != nil {
			return Recipe{}, fmt.Errorf("--set %s: %w", setting, err)
		}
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
	if err := r.Preprocess.Validate(); err != nil {
		return fmt.Errorf("preprocess: %w", err)
	}
	if err := r.Pretrain.Validate(); err != nil {
		return fmt.Errorf("pretrain: %w", err)
	}
	if err := r.Finetune.Validate(); err != nil {
		return fmt.Errorf("finetune: %w", err)
	}
	if err := r.Accept.Validate(); err != nil {
		return fmt.Errorf("accept: %w", err)
	}
	if r.Own() == nil {
		return fmt.Errorf("method must be one of %s, not %q", strings.Join(slices.Sorted(maps.Keys(r.byName())), ", "), r.Method)
	}
	if len(r.Init) > 0 && r.Method != outside {
		return fmt.Errorf("init needs the method %s, not %s", outside, r.Method)
	}
	if err := r.Own().Validate(r.Setup); err != nil {
		return fmt.Errorf("%s: %w", r.Method, err)
	}
	if err := r.Student.Validate(); err != nil && r.HasStudent() {
		return fmt.Errorf("student: %w", err)
	}
	return nil
}
