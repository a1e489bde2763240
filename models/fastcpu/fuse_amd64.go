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

// instruction reads and writes places. Those are the step's inputs, its outputs, and then one register for each
// instruction.
type instruction struct {
	element
	to, a, b int
}

// program is a fused step.
type program struct {
	instructions []instruction
	// copies go from a register to an output that may share its memory with an input, once that has been read.
	copies [][2]int
	size   int
}

// fused makes one step of run, whose last node has the index last. Its outputs are the results that are read later,
// and then room for the registers.
func (f *function) fused(run []*node, last int) *node {
	step := &node{inPlace: true}
	for _, n := range run {
		for _, input := range n.inputs {
			if producer(run, input) < 0 {
				step.inputs, step.inPlace = append(step.inputs, input), step.inPlace && input.whole()
			}
		}
		if result := n.outputs[0]; result.returned || result.lastReader > last {
			step.outputs = append(step.outputs, result)
		}
	}
	p := &program{size: run[0].outputs[0].shape.Size()}
	placeOf := func(v *value) int {
		if i := producer(run, v); i >= 0 {
			return p.instructions[i].to
		}
		return slices.Index(step.inputs, v)
	}
	for i, n := range run {
		to := len(step.inputs) + len(step.outputs) + i
		if output := slices.Index(step.outputs, n.outputs[0]); output >= 0 && n.outputs[0].returned {
			p.copies = append(p.copies, [2]int{to, len(step.inputs) + output})
		} else if output >= 0 {
			to = len(step.inputs) + output
		}
		p.instructions = append(p.instructions, instruction{*n.element, to, placeOf(n.inputs[0]), placeOf(n.inputs[len(n.inputs)-1])})
	}
	step.outputs = append(step.outputs, f.newValue(shapes.Make(dtypes.Float32, len(run), stretch)))
	step.run = p.run
	return step
}

func (p *program) run(_ *kernels.Scratch, in, out [][]byte) error {
	tensors := allFloats(in, out)
	tensors, registers := tensors[:len(tensors)-1], tensors[len(tensors)-1]
	for at := 0; at < p.size; at += stretch {
		count := min(stretch, p.size-at)
		padded := kernels.Padded(count)
		place := func(index int) []float32 {
			if index < len(tensors) {
				return tensors[index][at : at+padded]
			}
			return registers[(index-len(tensors))*stretch:][:padded]
		}
		for _, tensor := range tensors {
			if next := at + 2*stretch; next+stretch <= len(tensor) {
				kernels.Prefetch(tensor[next : next+stretch])
			}
		}
		for i := range p.instructions {
			switch op := &p.instructions[i]; {
			case op.kernel != nil:
				op.kernel(place(op.to), place(op.a), place(op.b))
			case at == 0 || len(tensors[op.a]) > 1 || op.to < len(tensors): // a register keeps a scalar
				kernels.Spread(place(op.to), tensors[op.a], op.repeat, at)
			}
		}
		for _, pair := range p.copies {
			copy(place(pair[1])[:count], place(pair[0]))
		}
	}
	return nil
}
