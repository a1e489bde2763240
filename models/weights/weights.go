// Package weights holds a network's named float32 tensors, apart from any graph.
package weights

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Tensor is a row-major array.
type Tensor struct {
	Shape []int
	Data  []float32
}

// Zeros returns a tensor of the given shape.
func Zeros(shape ...int) Tensor {
	size := 1
	for _, length := range shape {
		size *= length
	}
	return Tensor{Shape: shape, Data: make([]float32, size)}
}

// Set maps timm's parameter names to their values.
type Set map[string]Tensor

// Names returns the sorted names of the tensors.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Check reports the first tensor that is missing, of another shape, or not asked for by specs.
func (s Set) Check(specs []Spec) error {
	unused := maps.Clone(s)
	for _, spec := range specs {
		tensor, ok := s[spec.Name]
		if !ok {
			return fmt.Errorf("tensor %q is missing", spec.Name)
		}
		if !slices.Equal(tensor.Shape, spec.Shape) {
			return fmt.Errorf("tensor %q has shape %v, and the network needs %v", spec.Name, tensor.Shape, spec.Shape)
		}
		delete(unused, spec.Name)
	}
	if len(unused) > 0 {
		return fmt.Errorf("tensor %q is not used by the network", unused.Names()[0])
	}
	return nil
}

// Soup averages sets element by element, with equal weights.
func Soup(sets []Set) (Set, error) {
	if len(sets) == 0 {
		return nil, errors.New("a soup needs at least one set of weights")
	}
	var specs []Spec
	for _, name := range sets[0].Names() {
		specs = append(specs, Spec{Name: name, Shape: sets[0][name].Shape})
	}
	soup := Init(specs, nil)
	for i, set := range sets {
		if err := set.Check(specs); err != nil {
			return nil, fmt.Errorf("member %d of the soup differs from the first: %w", i+1, err)
		}
		for name, mean := range soup {
			for j, value := range set[name].Data {
				mean.Data[j] += value / float32(len(sets))
			}
		}
	}
	return soup, nil
}
