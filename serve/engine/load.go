package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/serve/scheduler"
)

// device is how the networks of one catalog share the processor.
type device struct {
	scheduler.Scheduler
	// width is how many images at once keep it busy.
	width int
}

// load opens each network that the models need, and warms it up. If one fails, none stays open.
func (c *Catalog) load(ctx context.Context, config Config) error {
	if config.Runtime.Device == onnxrt.CUDA {
		defer onnxrt.KeepStopSignals()()
	}
	plan := newPlan(config, c.models)
	// One at a time and the copied ones first, as a network takes about three times its size while it loads.
	_, networks := byNeedOfAllCores(c.models)
	for _, network := range networks {
		if err := network.load(ctx, plan); err != nil {
			_ = c.unload() // the cause is what matters
			return fmt.Errorf("loading %s: %w", network.file, err)
		}
		returnFreeMemory()
	}
	cores := config.Runtime.Threads
	shared := &device{Scheduler: scheduler.NewCores(cores, config.Observer.Ran), width: cores + max(cores, plan.maxBatch)}
	if plan.batches {
		shared.Scheduler = scheduler.NewBatcher(config.Observer.Ran)
	}
	for _, model := range c.models {
		model.device = shared
	}
	return nil
}

// unload frees the sessions, after the runs in progress.
func (c *Catalog) unload() error {
	var errs []error
	for _, network := range networksOf(c.models) {
		for _, session := range network.sessions {
			errs = append(errs, session.Close())
		}
	}
	return errors.Join(errs...)
}

func returnFreeMemory() {
	debug.FreeOSMemory()
	onnxrt.ReturnFreeMemory()
}

// Hold returns the models in service, which stay loaded through any reload until release is called.
func (e *Engine) Hold() (catalog *Catalog, release func()) {
	e.swap.RLock()
	defer e.swap.RUnlock()
	e.catalog.holders.Add(1)
	return e.catalog, e.catalog.holders.Done
}

// Reload reads the bundles' folders again and, if any has changed, swaps their models in once they are warm.
// After any error, its own or that of approve, the old models go on serving.
func (e *Engine) Reload(ctx context.Context, approve func(*Catalog) error) (changed bool, err error) {
	e.reloading.Lock()
	defer e.reloading.Unlock()
	next, err := newCatalog(e.config)
	if err != nil {
		return false, err
	}
	same := func(a, b *Model) bool { return a.Name == b.Name && a.Bundle.Digest() == b.Bundle.Digest() }
	if slices.EqualFunc(next.models, e.Models(), same) {
		return false, nil
	}
	if err := approve(next); err != nil {
		return false, err
	}
	if err := next.load(ctx, e.config); err != nil {
		return false, err
	}
	e.swap.Lock()
	defer e.swap.Unlock()
	old := e.catalog
	e.catalog = next
	e.retiring.Go(func() {
		old.holders.Wait()
		_ = old.unload() // only a second freeing of a session can fail
		returnFreeMemory()
	})
	return true, nil
}
