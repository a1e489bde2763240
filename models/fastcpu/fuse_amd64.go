//go:build linux && goexperiment.simd

package fastcpu

import (
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"

	"github.com/currimae/currimae/models/kernels"
)

// stretch is how many values a fused step takes through all its operators at a time. Those of an AdamW update
// then fit the level-1 cache.
const stretch = 256

// fuse turns each run of elementwise nodes of one size into one step, which passes over memory once.
func (f *function) fuse(nodes []*node) (steps []*node) {
	markReaders(nodes)
	var run []*node
	last := 0
	flush := func() {
		if len(run) > 0 {
			steps, run = append(steps, f.fused(run, last)), nil
		}
	}
	for i, n := range nodes {
		reads, aligned := readsFrom(n, run)
		switch {
		case n.element == nil:
			flush()
			steps = append(steps, n)
		case len(run) > 0 && aligned && n.outputs[0].size == run[0].outputs[0].size:
			run, last = append(run, n), i
		case !reads && n.outputs[0].shape.IsScalar(): // goes ahead of the run, so as not to end it
			steps = append(steps, f.fused([]*node{n}, i))
		default:
			flush()
			run, last = []*node{n}, i
		}
	}
	flush()
	return steps
}

// readsFrom reports whether n reads results of run, and whether it reads them only at the place that it writes.
func readsFrom(n *node, run []*node) (reads, aligned bool) {
	aligned = true
	for _, input := range n.inputs {
		if producer(run, input) >= 0 {
			reads, aligned = true, aligned && input.whole() && n.element != nil && n.element.kernel != nil
		}
	}
	return reads, aligned
}

func producer(run []*node, v *value) int {
	return slices.IndexFunc(run, func(n *node) bool { return n.outputs[0].storage == v.storage })
}

// instruction writes the register of its own index. An operand is a register, or an input counted on from them.
type instruction struct {
	element
	a, b int
}

// fused makes one step of run, whose last node has the index last. Its outputs are the results that are read later,
// and then room for the registers.
func (f *function) fused(run []*node, last int) *node {
	step := &node{inPlace: true}
	var program []instruction
	var kept []int
	for i, n := range run {
		var operands []int
		for _, input := range n.inputs {
			operand := producer(run, input)
			if operand < 0 {
				operand, step.inputs = len(run)+len(step.inputs), append(step.inputs, input)
				step.inPlace = step.inPlace && input.whole()
			}
			operands = append(operands, operand)
		}
		program = append(program, instruction{*n.element, operands[0], operands[len(operands)-1]})
		if result := n.outputs[0]; result.returned || result.lastReader > last {
			kept, step.outputs = append(kept, i), append(step.outputs, result)
		}
	}
	step.outputs = append(step.outputs, f.newValue(shapes.Make(dtypes.Float32, len(run), stretch)))
	size := run[0].outputs[0].shape.Size()
	step.run = func(_ *kernels.Scratch, in, out [][]byte) error {
		interpret(program, kept, size, in, out)
		return nil
	}
	return step
}

func interpret(program []instruction, kept []int, size int, in, out [][]byte) {
	registers := floats(out[len(kept)])
	for at := 0; at < size; at += stretch {
		count := min(stretch, size-at)
		padded := kernels.Padded(count)
		operand := func(index int) []float32 {
			if index < len(program) {
				return registers[index*stretch:][:padded]
			}
			return floats(in[index-len(program)])[at : at+padded]
		}
		for i := range program {
			if op := &program[i]; op.kernel != nil {
				op.kernel(operand(i), operand(op.a), operand(op.b))
			} else if values := floats(in[op.a-len(program)]); at == 0 || len(values) > 1 {
				kernels.Spread(operand(i), values, op.repeat, at)
			}
		}
		for i, register := range kept {
			copy(floats(out[i])[at:at+count], operand(register))
		}
	}
}
