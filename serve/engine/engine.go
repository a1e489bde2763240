// Package engine is the one way from an image to its scores, for every interface.
package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/onnxrt"
)

// ErrOverloaded means that every place in the queue is taken.
var ErrOverloaded = errors.New("the queue is full")

// Engine holds the loaded models and scores images with them. It is safe for concurrent use.
type Engine struct {
	config     Config
	budget     memory.Budget
	places     chan struct{}
	precedence precedence
	decoders   *semaphore.Weighted
	images     atomic.Int64 // being decoded or scored, or waiting for either
	inputs     sync.Pool    // of *[]float32

	swap      sync.RWMutex // guards catalog
	catalog   *Catalog
	reloading sync.Mutex
	retiring  sync.WaitGroup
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
	if err := catalog.load(ctx, config); err != nil {
		return nil, err
	}
	cores := config.Runtime.Threads
	return &Engine{
		config:   config,
		catalog:  catalog,
		budget:   memory.NewBudget(config.Memory),
		places:   make(chan struct{}, config.Queue+cores),
		decoders: semaphore.NewWeighted(int64(cores)),
		inputs:   sync.Pool{New: func() any { return new([]float32) }},
	}, nil
}

// Close frees the sessions, after the runs and any reload in progress.
func (e *Engine) Close() error {
	e.reloading.Lock()
	defer e.reloading.Unlock()
	e.retiring.Wait()
	return e.current().unload()
}

func (e *Engine) current() *Catalog {
	e.swap.RLock()
	defer e.swap.RUnlock()
	return e.catalog
}

// Models lists what the engine serves. To score beside reloads, take models from Hold instead.
func (e *Engine) Models() []*Model { return e.current().Models() }

// Model finds a model among Models.
func (e *Engine) Model(name string) (*Model, error) { return e.current().Model(name) }

// Config returns the settings in force, with defaults filled in.
func (e *Engine) Config() Config { return e.config }

// Budget is the memory that uploads share with the engine's decodes.
func (e *Engine) Budget() memory.Budget { return e.budget }

// Width is how many callers at once keep the device busy. That many are never refused.
func (e *Engine) Width() int { return min(e.Models()[0].device.width, cap(e.places)) }

// Queued is how many requests hold a place, waiting or being worked on.
func (e *Engine) Queued() int { return len(e.places) }

// CheckRoom returns ErrOverloaded if a request would be refused now, which spares reading its upload.
func (e *Engine) CheckRoom() error {
	if len(e.places) == cap(e.places) {
		return ErrOverloaded
	}
	return nil
}
