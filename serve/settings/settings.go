// Package settings reads a YAML file whose keys are a command's flags, and sections that no flag can hold.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// Load sets each flag that the command line did not. Sections is a pointer to a struct for the other keys; it must
// have an inline field of the type Flags, to which rest points.
func Load(path string, flags *pflag.FlagSet, sections any, rest *Flags) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := decode(text, sections); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range slices.Sorted(maps.Keys(*rest)) {
		value := (*rest)[name]
		if err := set(flags, name, &value); err != nil {
			return fmt.Errorf("%s: line %d: %w", path, value.Line, err)
		}
	}
	return nil
}

// Flags holds the keys of a file that are not sections.
type Flags map[string]yaml.Node

func decode(text []byte, sections any) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(sections)
	if faults, several := errors.AsType[*yaml.TypeError](err); several {
		return reword(faults.Errors[0])
	}
	if errors.Is(err, io.EOF) {
		return errors.New("the file holds no settings")
	}
	if more := new(yaml.Node); err == nil && !errors.Is(decoder.Decode(more), io.EOF) && (len(more.Content) == 0 || more.Content[0].Tag != "!!null") {
		return errors.New("the file holds more than one YAML document")
	}
	return err
}

func set(flags *pflag.FlagSet, name string, value *yaml.Node) error {
	flag := flags.Lookup(name)
	if flag == nil || name == "config" || name == "help" {
		return fmt.Errorf("%q is no setting: the keys are the long names of the flags", name)
	}
	if flag.Changed {
		return nil
	}
	items := []*yaml.Node{value}
	if kind := flag.Value.Type(); (kind == "stringArray" || kind == "stringSlice") && value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	for _, item := range items {
		var text string
		if item.Decode(&text) != nil || strings.TrimSpace(text) == "" {
			return fmt.Errorf("%s needs one value", name)
		}
		if strings.HasPrefix(text, "~/") { // it would make a folder named ~
			return fmt.Errorf("%s: only a shell expands ~, so write the whole path", name)
		}
		var on bool // YAML also spells it yes and no
		if flag.Value.Type() == "bool" && item.Decode(&on) == nil {
			text = fmt.Sprint(on)
		}
		if err := flags.Set(name, text); err != nil {
			return err
		}
	}
	return nil
}
