package engine

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/onnxrt"
)

// The values that zero stands for in a Config.
const (
	DefaultQueue      = 64
	DefaultMemory     = 1536 * memory.MiB
	DefaultSecondCopy = 320 * memory.MiB
)

// Config says what to load and how much to take on. Only Bundles is required.
type Config struct {
	Bundles []Source
	// Models limits the engine to these models. Empty means all.
	Models    []string
	Precision bundle.Precision
	Runtime   onnxrt.Options
	// Queue is how many requests may wait, besides one being worked on for each core.
	Queue int
	// Memory bounds the bytes held by all uploads and decodes.
	Memory int64
	// SecondCopy is the most bytes of weights that may be loaded again so that a lone request can use all
	// cores, as a session's threads are fixed. If the default models do not fit, every run uses all cores instead.
	SecondCopy int64
	Observer   Observer
}

// Source is a bundle's folder. With a Name, its models are called Name.model.
type Source struct {
	Name, Dir string
}

// ParseSource reads DIR or NAME=DIR. A folder whose name holds "=" is written with a slash before it.
func ParseSource(text string) Source {
	if name, dir, found := strings.Cut(text, "="); found && !strings.Contains(name, "/") {
		return Source{Name: name, Dir: dir}
	}
	return Source{Dir: text}
}

// Observer hears of the engine's work, from many goroutines.
type Observer interface {
	// Ran is called for each run of a network.
	Ran(batch int)
	// Scored is called for each result that a caller is given.
	Scored(result Result)
}

type unobserved struct{}

func (unobserved) Ran(int)       {}
func (unobserved) Scored(Result) {}

// LimitProcess holds the whole process, decoders included, to the memory and the cores of c.
func (c Config) LimitProcess() {
	memory.LimitHeap(c.withDefaults().Memory)
	if c.Runtime.Threads > 0 && c.Runtime.Threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(c.Runtime.Threads)
	}
}

func (c Config) withDefaults() Config {
	c.Precision = cmp.Or(c.Precision, bundle.FP32)
	c.Runtime.Device = cmp.Or(c.Runtime.Device, onnxrt.CPU)
	// GOMAXPROCS follows the container's CPU quota.
	c.Runtime.Threads = cmp.Or(c.Runtime.Threads, runtime.GOMAXPROCS(0))
	c.Queue = cmp.Or(c.Queue, DefaultQueue)
	c.Memory = cmp.Or(c.Memory, DefaultMemory)
	c.SecondCopy = cmp.Or(c.SecondCopy, DefaultSecondCopy)
	if c.Observer == nil {
		c.Observer = unobserved{}
	}
	return c
}

func (c Config) validate() error {
	onGPU := c.Runtime.Device == onnxrt.CUDA
	switch {
	case len(c.Bundles) == 0:
		return errors.New("no bundle was named")
	case c.Queue < 0 || c.Memory < 0:
		return errors.New("the queue and the memory budget cannot be negative")
	case c.Precision != bundle.FP32 && c.Precision != bundle.FP16 && c.Precision != bundle.Int8:
		return fmt.Errorf("the precision must be fp32, fp16 or int8, not %q", c.Precision)
	case c.Precision == bundle.Int8 && onGPU:
		return errors.New("int8 runs on the CPU only: use fp16 with --device cuda")
	case c.Precision == bundle.FP16 && !onGPU:
		return errors.New("fp16 needs --device cuda: use int8 on the CPU")
	}
	return cmp.Or(c.validateSources(), c.Runtime.Check())
}

func (c Config) validateSources() error {
	seen := map[string]bool{}
	for _, source := range c.Bundles {
		switch {
		case source.Dir == "":
			return errors.New("a bundle's folder cannot be empty")
		case source.Name == "" && len(c.Bundles) == 1:
			return nil
		case source.Name == "":
			return fmt.Errorf("each of several bundles needs a name: write NAME=%s", source.Dir)
		case seen[source.Name]:
			return fmt.Errorf("two bundles are named %q", source.Name)
		}
		if err := bundle.CheckName(source.Name); err != nil {
			return fmt.Errorf("bundle %s: %w", source.Dir, err)
		}
		seen[source.Name] = true
	}
	return nil
}
