//go:build linux && goexperiment.simd

package fastcpu

import (
	"slices"

	"github.com/gomlx/compute"
)

func (b *builder) Compile() (compute.Executable, error) {
	f := b.main
	steps := f.fuse(f.needed())
	markReaders(steps)
	f.nodes = nil
	e := &executable{function: f, steps: steps, workspaceSize: layOut(steps), spent: make([][]int, len(steps)+1)}
	for index, parameter := range f.parameters {
		free := parameter.lastReader + 1
		if free > 0 && steps[free-1].inPlace {
			free--
		}
		e.spent[free] = append(e.spent[free], index)
	}
	return e, nil
}

// needed returns the nodes that the results depend on.
func (f *function) needed() (nodes []*node) {
	read := make([]bool, len(f.storages))
	for _, n := range slices.Backward(f.nodes) {
		if slices.ContainsFunc(n.outputs, func(v *value) bool { return v.returned || read[v.id] }) {
			for _, input := range n.inputs {
				read[input.id] = true
			}
			nodes = append(nodes, n)
		}
	}
	slices.Reverse(nodes)
	return nodes
}

// markReaders sets lastReader. A result that nothing reads ends with the node that writes it.
func markReaders(nodes []*node) {
	for i, n := range nodes {
		for _, v := range slices.Concat(n.inputs, n.outputs) {
			v.lastReader = i
		}
	}
}

// layOut gives each passing result the first gap in the workspace that holds it, and returns the workspace's size.
func layOut(steps []*node) (size int) {
	// Three lines of slack keep tensors of equal size from competing for the same sets of the cache.
	end := func(s *storage) int { return s.offset + (s.size/slack+3)*slack }
	var live []*storage // by offset
	for i, step := range steps {
		live = slices.DeleteFunc(live, func(s *storage) bool { return s.lastReader < i })
		for _, output := range step.outputs {
			if output.returned {
				continue
			}
			place := 0
			for ; place < len(live) && end(output.storage) > live[place].offset; place++ {
				output.offset = end(live[place])
			}
			live, size = slices.Insert(live, place, output.storage), max(size, end(output.storage))
		}
	}
	return size
}
