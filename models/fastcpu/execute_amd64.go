//go:build linux && goexperiment.simd

package fastcpu

import (
	"errors"
	"fmt"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
)

type executable struct {
	*function
	steps         []*node
	workspaceSize int
	// spent lists, for each step, the parameters that it is the first not to need.
	spent [][]int
}

func shapesOf(values []*value) (all []shapes.Shape) {
	for _, v := range values {
		all = append(all, v.shape)
	}
	return all
}

func (e *executable) Inputs() ([]string, []shapes.Shape) { return e.names, shapesOf(e.parameters) }
func (e *executable) Outputs() []shapes.Shape            { return shapesOf(e.results) }
func (e *executable) Finalize()                          { e.backend.freeWorkspaces() }

// Execute writes results into the memory of donated inputs where it can, so that training allocates no weights.
func (e *executable) Execute(inputs []compute.Buffer, donate []bool, _ compute.DeviceNum) ([]compute.Buffer, error) {
	memory, err := e.bind(inputs, donate)
	if err != nil {
		return nil, err
	}
	space, err := e.backend.takeWorkspace(e.workspaceSize)
	if err != nil {
		return nil, err
	}
	defer e.backend.returnWorkspace(space)

	spare := map[int][][]byte{}
	var tensors [][]byte
	for i, step := range e.steps {
		for _, index := range e.spent[i] {
			if parameter := e.parameters[index]; index < len(donate) && donate[index] {
				spare[parameter.size] = append(spare[parameter.size], memory[parameter.id])
			}
		}
		for _, output := range step.outputs {
			switch stack := spare[output.size]; {
			case !output.returned:
				memory[output.id] = space.bytes[output.offset:]
			case len(stack) > 0:
				memory[output.id], spare[output.size] = stack[len(stack)-1], stack[:len(stack)-1]
			default:
				memory[output.id] = allocate(output.size)
			}
		}
		tensors = tensors[:0]
		for _, values := range [][]*value{step.inputs, step.outputs} {
			for _, v := range values {
				tensors = append(tensors, memory[v.id][v.start:v.start+v.bytes()])
			}
		}
		if err := step.run(&space.scratch, tensors[:len(step.inputs)], tensors[len(step.inputs):]); err != nil {
			return nil, err
		}
	}
	var results []compute.Buffer
	for _, result := range e.results {
		results = append(results, &buffer{e.backend, result.shape, memory[result.id]})
	}
	return results, nil
}

// bind returns the memory of the constants and parameters, by the id of their storage.
func (e *executable) bind(inputs []compute.Buffer, donate []bool) ([][]byte, error) {
	if len(inputs) != len(e.parameters) {
		return nil, errors.New("the computation takes another number of inputs")
	}
	memory := make([][]byte, len(e.storages))
	for id, s := range e.storages {
		memory[id] = s.constant
	}
	for i, parameter := range e.parameters {
		input, ok := inputs[i].(*buffer)
		if !ok || input.bytes == nil || !input.shape.Equal(parameter.shape) {
			return nil, fmt.Errorf("input %s is not a live tensor of shape %s", e.names[i], parameter.shape)
		}
		memory[parameter.id] = input.bytes
		if i < len(donate) && donate[i] {
			input.bytes = nil
		}
	}
	return memory, nil
}
