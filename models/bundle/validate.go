package bundle

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// A name has no dot, as dots part a bundle's name from a model's, and a model's from its precision.
	safeName     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
	safeFileName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$`)
)

// CheckName reports whether a name for a model or a bundle is safe in file names and URLs.
func CheckName(name string) error {
	if name == DefaultAlias {
		return fmt.Errorf("the name %q is reserved for the default model", name)
	}
	if !safeName.MatchString(name) {
		return fmt.Errorf("the name %q must be 1 to 64 letters, digits, '-' and '_', and start with a letter or digit", name)
	}
	return nil
}

func checkFileName(name string) error {
	if name == ManifestFile || !safeFileName.MatchString(name) {
		return fmt.Errorf("%q cannot be the name of a file in a bundle", name)
	}
	return nil
}

// Validate reports the first fault of a manifest. It ignores Format and SHA256, so it works before any file exists.
func (m Manifest) Validate() error {
	if err := m.validateClasses(); err != nil {
		return err
	}
	if err := m.Preprocess.Validate(); err != nil {
		return fmt.Errorf("preprocessing: %w", err)
	}
	if err := m.Accept.Validate(); err != nil {
		return fmt.Errorf("accept: %w", err)
	}
	names := make([]string, len(m.Models))
	for index, model := range m.Models {
		names[index] = model.Name
		if err := m.validateModel(model); err != nil {
			return fmt.Errorf("model %q: %w", model.Name, err)
		}
	}
	if name, found := repeated(names); found {
		return fmt.Errorf("two models are named %q", name)
	}
	if !slices.Contains(names, m.Default) {
		return fmt.Errorf("the default model %q is not among the models (%s)", m.Default, strings.Join(names, ", "))
	}
	return nil
}

func (m Manifest) validateClasses() error {
	switch {
	case m.Task != MultiLabel && m.Task != MultiClass:
		return fmt.Errorf("the task must be %s or %s, not %q", MultiLabel, MultiClass, m.Task)
	case len(m.Classes) == 0:
		return errors.New("there are no classes")
	case m.Task == MultiClass && len(m.Classes) < 2:
		return errors.New("a multiclass task needs at least two classes")
	}
	for _, class := range m.Classes {
		if strings.TrimSpace(class) == "" || !utf8.ValidString(class) || strings.ContainsFunc(class, unicode.IsControl) {
			return fmt.Errorf("the class name %q is empty or not printable UTF-8", class)
		}
	}
	if class, found := repeated(m.Classes); found {
		return fmt.Errorf("two classes are named %q", class)
	}
	return m.CheckThresholds(m.Thresholds)
}

func (m Manifest) validateModel(model Model) error {
	if err := CheckName(model.Name); err != nil {
		return err
	}
	for _, name := range model.Members {
		if member, _ := m.Model(name); name == "" || member.Name != name || len(member.Members) > 0 {
			return fmt.Errorf("its member %q is not a single network of the bundle", name)
		}
	}
	if name, found := repeated(model.Members); found {
		return fmt.Errorf("it has the member %q twice", name)
	}
	for precision := range model.Precisions {
		if precision != Int8 && precision != FP16 {
			return fmt.Errorf("%q is not a reduced precision", precision)
		}
	}
	return m.CheckThresholds(model.Thresholds)
}

// validateFiles checks that SHA256 covers every file that a server may load, and nothing outside the folder.
func (m Manifest) validateFiles() error {
	for name := range m.SHA256 {
		if err := checkFileName(name); err != nil {
			return err
		}
	}
	for _, model := range m.Models {
		needed := []string{FileName(model.Name, FP32)}
		for precision := range model.Precisions {
			if len(model.Members) == 0 && m.CheckPrecision(model, precision) == nil {
				needed = append(needed, FileName(model.Name, precision))
			}
		}
		for _, name := range needed {
			if _, listed := m.SHA256[name]; !listed {
				return fmt.Errorf("model %q has no file %s", model.Name, name)
			}
		}
	}
	return nil
}

func repeated(names []string) (string, bool) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}
