// Package engine is the one way from an image to its scores, for every interface.
package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/serve/scheduler"
)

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
	plan := newPlan(e.config, e.catalog.models)
	// One at a time and the copied ones first, as a network takes about three times its size while it loads.
	_, networks := byNeedOfAllCores(e.catalog.models)
	for _, network := range networks {
		if err := network.load(ctx, plan); err != nil {
			return fmt.Errorf("loading %s: %w", network.file, err)
		}
		debug.FreeOSMemory()
		onnxrt.ReturnFreeMemory()
	}
	cores := e.config.Runtime.Threads
	e.width = cores + max(cores, plan.maxBatch)
	if plan.batches {
		e.scheduler = scheduler.NewBatcher(e.config.Observer.Ran)
	} else {
		e.scheduler = scheduler.NewCores(cores, e.config.Observer.Ran)
	}
	return nil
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
