package recipe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// DecodeStrictly refuses unknown keys, and keeps what into holds under the keys that text leaves out.
func DecodeStrictly(text []byte, into any) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(into)
	if errors.Is(err, io.EOF) {
		return errors.New("the file holds no settings")
	}
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		cause, _, _ := strings.Cut(mismatch.Errors[0], " in type ")
		return errors.New(cause)
	}
	if err != nil {
		return err
	}
	// The library drops the fraction of a number that goes into an integer, so read back what it stored.
	stored, err := yaml.Marshal(into)
	if err != nil {
		return err
	}
	var given, kept any
	if err := errors.Join(yaml.Unmarshal(text, &given), yaml.Unmarshal(stored, &kept)); err != nil {
		return err
	}
	return lostFraction("", given, kept)
}

// lostFraction names the first number of the tree given that is a whole one in the tree kept, though it was not.
func lostFraction(path string, given, kept any) error {
	switch given := given.(type) {
	case float64:
		if _, whole := kept.(int); whole && given != math.Trunc(given) {
			return fmt.Errorf("%s must be a whole number, not %v", strings.TrimPrefix(path, "."), given)
		}
	case []any:
		items, _ := kept.([]any)
		for i := range min(len(given), len(items)) {
			if err := lostFraction(path, given[i], items[i]); err != nil {
				return err
			}
		}
	case map[string]any:
		branches, _ := kept.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(given)) {
			if err := lostFraction(path+"."+key, given[key], branches[key]); err != nil {
				return err
			}
		}
	}
	return nil
}
