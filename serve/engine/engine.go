// Package engine is the one way from an image to its scores, for every interface.
package engine

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/serve/scheduler"
)

// Larger batches gain nothing and keep more memory in each session's arena.
const (
	maxCPUBatch = 4
	maxGPUBatch = 16
)

// parallelLoads is low because a network takes about three times its size while it loads.
const parallelLoads = 2

// ErrOverloaded means that every place in the queue is taken.
var ErrOverloaded = errors.New("the queue is full")

// Engine holds the loaded models and scores images with them. It is safe for concurrent use.
type Engine struct {
	config    Config
	catalog   catalog
	scheduler scheduler.Scheduler
	budget    memory.Budget
	places    chan struct{}
	decoders  *semaphore.Weighted
	width     int
	images    atomic.Int64 // being decoded or scored, or waiting for either
	inputs    sync.Pool    // of *[]float32
}

// Open checks the bundles, loads each network that the models need, and warms them up.
func Open(ctx context.Context, config Config) (*Engine, error) {
	config = config.withDefaults()
	if config.Runtime.Device == onnxrt.CUDA {
		defer onnxrt.KeepStopSignals()()
	}
	if err := config.validate(); err != nil {
		return nil, err
	}
	catalog, err := newCatalog(config)
	if err != nil {
		return nil, err
	}
	cores := config.Runtime.Threads
	engine := &Engine{
		config:   config,
		catalog:  catalog,
		budget:   memory.NewBudget(config.Memory),
		places:   make(chan struct{}, config.Queue+cores),
		decoders: semaphore.NewWeighted(int64(cores)),
		inputs:   sync.Pool{New: func() any { return new([]float32) }},
	}
	if err := engine.load(ctx); err != nil {
		_ = engine.Close() // the cause is what matters
		return nil, err
	}
	return engine, nil
}

func (e *Engine) load(ctx context.Context) error {
	networks := networksOf(e.catalog.models)
	plan := e.plan(networks)
	loads, ctx := errgroup.WithContext(ctx)
	loads.SetLimit(parallelLoads)
	for _, network := range networks {
		loads.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			// The file's bytes and the runtime's parsed copy are garbage once the session exists.
			defer onnxrt.ReturnFreeMemory()
			defer debug.FreeOSMemory()
			if err := network.load(ctx, plan); err != nil {
				return fmt.Errorf("loading %s: %w", network.file, err)
			}
			return nil
		})
	}
	if err := loads.Wait(); err != nil {
		return err
	}
	cores := e.config.Runtime.Threads
	e.width = cores + max(cores, plan.maxBatch)
	if slices.ContainsFunc(networks, func(n *network) bool { return n.Narrow == nil }) {
		e.scheduler = scheduler.NewBatcher(e.config.Observer.Ran)
	} else {
		e.scheduler = scheduler.NewCores(cores, e.config.Observer.Ran)
	}
	return nil
}

func (e *Engine) plan(networks []*network) loadPlan {
	plan := loadPlan{runtime: e.config.Runtime, maxBatch: 1}
	var weights int64
	for _, network := range networks {
		weights += network.bundle.Size(network.file)
	}
	switch cores := plan.runtime.Threads; {
	case plan.runtime.Device == onnxrt.CUDA:
		plan.maxBatch = maxGPUBatch
	case cores == 1 || weights <= e.config.SecondCopy:
		plan.narrow = true
	case e.config.Precision != bundle.Int8: // where a last bit that differs becomes a whole step
		plan.maxBatch = min(1<<(bits.Len(uint(cores))-1), maxCPUBatch)
	}
	return plan
}

// Close frees the sessions, after the runs in progress.
func (e *Engine) Close() error {
	var errs []error
	for _, network := range networksOf(e.catalog.models) {
		for _, session := range network.sessions {
			errs = append(errs, session.Close())
		}
	}
	return errors.Join(errs...)
}

// Models lists what the engine serves.
func (e *Engine) Models() []*Model { return e.catalog.models }

// Model finds a model by its name, "default", or "BUNDLE.default".
func (e *Engine) Model(name string) (*Model, error) { return e.catalog.find(name) }

// Config returns the settings in force, with defaults filled in.
func (e *Engine) Config() Config { return e.config }

// Budget is the memory that uploads share with the engine's decodes.
func (e *Engine) Budget() memory.Budget { return e.budget }

// Width is how many callers at once keep the device busy. That many are never refused.
func (e *Engine) Width() int { return min(e.width, cap(e.places)) }

// Queued is how many requests hold a place, waiting or being worked on.
func (e *Engine) Queued() int { return len(e.places) }

// CheckRoom returns ErrOverloaded if a request would be refused now, which spares reading its upload.
func (e *Engine) CheckRoom() error {
	if len(e.places) == cap(e.places) {
		return ErrOverloaded
	}
	return nil
}
