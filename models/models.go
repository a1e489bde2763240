// Package models connects named weights to GoMLX graphs. Its subpackages define the networks.
package models

import (
	"errors"
	"fmt"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/currimae/currimae/models/weights"
)

// Params gives a network the node of each of its weights, by timm's name.
type Params func(name string) *graph.Node

// In returns the weights whose names begin with prefix and a dot.
func (p Params) In(prefix string) Params {
	return func(name string) *graph.Node { return p(prefix + "." + name) }
}

// GraphFn builds a computation from weights and inputs.
type GraphFn func(p Params, inputs []*graph.Node) []*graph.Node

// Store holds named tensors on a back end, for computations to read and update.
type Store struct {
	backend compute.Backend
	store   *model.Store
	execs   []*model.Exec
}

// NewStore copies set into a new store.
func NewStore(backend compute.Backend, set weights.Set) (*Store, error) {
	s := &Store{backend: backend, store: model.NewStore()}
	for _, name := range set.Names() {
		value := tensors.FromFlatDataAndDimensions(set[name].Data, set[name].Shape...)
		if _, err := s.store.CreateVariable("/"+name, value); err != nil {
			return nil, fmt.Errorf("storing %s: %w", name, err)
		}
	}
	return s, nil
}

// Compile returns fn as a computation over the store. It is built anew for each shape of its inputs.
func (s *Store) Compile(fn GraphFn) (*model.Exec, error) {
	exec, err := model.NewExec(s.backend, s.store, func(_ *model.Scope, inputs []*graph.Node) []*graph.Node {
		return fn(func(name string) *graph.Node { return s.variable(name).NodeValue(inputs[0]) }, inputs)
	})
	if err != nil {
		return nil, err
	}
	s.execs = append(s.execs, exec)
	return exec, nil
}

// Assign makes each run of the GraphFn that calls it replace the named tensor by value.
func (s *Store) Assign(name string, value *graph.Node) { s.variable(name).SetNodeValue(value) }

// Read copies out the tensors that specs name.
func (s *Store) Read(specs []weights.Spec) (weights.Set, error) {
	set := make(weights.Set, len(specs))
	for _, spec := range specs {
		value, err := s.variable(spec.Name).Value()
		if err != nil {
			return nil, err
		}
		data, err := tensors.CopyFlatData[float32](value)
		if err != nil {
			return nil, err
		}
		set[spec.Name] = weights.Tensor{Shape: spec.Shape, Data: data}
	}
	return set, nil
}

// Close frees the tensors and the computations.
func (s *Store) Close() {
	for _, exec := range s.execs {
		exec.Finalize()
	}
	s.store.Finalize()
}

func (s *Store) variable(name string) *model.Variable {
	variable := s.store.GetVariable("/" + name)
	if variable == nil {
		panic(fmt.Errorf("tensor %q is missing", name)) // GoMLX returns a graph's panic as the call's error
	}
	return variable
}

// Run calls exec and returns the values of its first output. It frees the tensors among inputs.
func Run(exec *model.Exec, inputs ...any) ([]float32, error) {
	outputs, err := exec.Exec(inputs...)
	if err != nil {
		return nil, plainly(err)
	}
	values, err := tensors.CopyFlatData[float32](outputs[0])
	for _, input := range inputs {
		if tensor, ok := input.(*tensors.Tensor); ok {
			outputs = append(outputs, tensor)
		}
	}
	for _, tensor := range outputs {
		err = errors.Join(err, tensor.FinalizeAll())
	}
	return values, err
}
