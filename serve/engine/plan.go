package engine

import (
	"math/bits"
	"slices"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/onnxrt"
)

// Larger batches keep more memory in each session's arena.
const (
	maxCPUBatch = 4
	maxGPUBatch = 16
)

// plan says which sessions to open. Either every network has one for the whole device and runs in batches,
// or every network has one for a single core, and some have a second for all cores.
type plan struct {
	runtime  onnxrt.Options
	batches  bool
	maxBatch int
	copied   []*network
}

func newPlan(config Config, models []*Model) plan {
	p := plan{runtime: config.Runtime, maxBatch: 1}
	cores := config.Runtime.Threads
	if config.Runtime.Device == onnxrt.CUDA {
		p.batches, p.maxBatch = true, maxGPUBatch
		return p
	}
	if cores == 1 {
		return p
	}
	essential, wanted := byNeedOfAllCores(models)
	room := config.SecondCopy
	for _, network := range wanted {
		if room -= network.bundle.Size(network.file); room >= 0 {
			p.copied = append(p.copied, network)
		}
	}
	p.batches = len(p.copied) < essential
	// In int8, a last bit that differs with the batch size can become a whole step.
	if p.batches && config.Precision != bundle.Int8 {
		p.maxBatch = min(1<<(bits.Len(uint(cores))-1), maxCPUBatch)
	}
	return p
}

// byNeedOfAllCores orders the networks: those of the default models, which are counted as essential; those in
// no ensemble, which never have others beside them; and the rest.
func byNeedOfAllCores(models []*Model) (essential int, networks []*network) {
	keep := func(wanted func(*Model) bool) []*Model {
		return slices.DeleteFunc(slices.Clone(models), func(model *Model) bool { return !wanted(model) })
	}
	defaults := keep(func(model *Model) bool { return model.Record.Name == model.Bundle.Default })
	if len(defaults) == 0 {
		defaults = models[:1]
	}
	members := networksOf(keep(func(model *Model) bool { return len(model.Members) > 0 }))
	loners := keep(func(model *Model) bool { return !slices.Contains(members, model.networks[0]) })
	return len(networksOf(defaults)), networksOf(slices.Concat(defaults, loners, models))
}
