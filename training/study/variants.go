package study

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/currimae/currimae/training/recipe"
)

// DefaultVariants is the set that a study compares unless it is told another.
const DefaultVariants = "core"

//go:embed builtin/*.yaml
var builtin embed.FS

// variantName is safe as a folder's name and as a cell of any table.
var variantName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_.-]{0,63}$`)

// variant is a recipe and changes to it.
type variant struct {
	Name string `yaml:"name"`
	// Recipe is the study's if it is empty.
	Recipe string   `yaml:"recipe"`
	Set    []string `yaml:"set"`
	Init   []string `yaml:"init"`
}

// Names lists the built-in sets of variants.
func Names() string { return recipe.NamesIn(builtin) }

// loadVariants reads a built-in set by its name, or else a YAML file.
func loadVariants(name string) ([]variant, error) {
	text, err := builtin.ReadFile("builtin/" + name + ".yaml")
	if err != nil {
		text, err = os.ReadFile(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("variants %q is no file, and none of %s", name, Names())
	}
	if err != nil {
		return nil, err
	}
	variants, err := parseVariants(text, filepath.Dir(name))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return variants, nil
}

// parseVariants gives those of the built-in base, if text names one, and then its own. Their files are in dir.
func parseVariants(text []byte, dir string) (variants []variant, err error) {
	var file struct {
		Base     string    `yaml:"base"`
		Variants []variant `yaml:"variants"`
	}
	if err := recipe.DecodeStrictly(text, &file); err != nil {
		return nil, err
	}
	if file.Base != "" {
		base, err := builtin.ReadFile("builtin/" + file.Base + ".yaml")
		if err != nil {
			return nil, fmt.Errorf("base %q is none of %s", file.Base, Names())
		}
		if variants, err = parseVariants(base, ""); err != nil {
			return nil, err
		}
	}
	inDir := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	for _, v := range file.Variants {
		if !variantName.MatchString(v.Name) {
			return nil, fmt.Errorf("the name %q must be a letter and up to 63 letters, digits, dots, hyphens or underscores", v.Name)
		}
		if slices.ContainsFunc(variants, func(other variant) bool { return strings.EqualFold(other.Name, v.Name) }) {
			return nil, fmt.Errorf("two variants are named %s", v.Name)
		}
		if v.Recipe != "" && !recipe.IsBuiltIn(v.Recipe) {
			v.Recipe = inDir(v.Recipe)
		}
		for i, path := range v.Init {
			v.Init[i] = inDir(path)
		}
		variants = append(variants, v)
	}
	if len(variants) == 0 {
		return nil, errors.New("it lists no variants")
	}
	return variants, nil
}
