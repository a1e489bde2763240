// Package gateway connects the engine to a PACS: instances come in, wait in a spool, and go back as reports.
package gateway

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/spool"
)

const (
	// scorersPerPlace keeps the engine busy while most scorers wait for the disk.
	scorersPerPlace = 4
	// longestPause is a mean: each pause varies by up to a half.
	longestPause = 20 * time.Second
)

// Options are what a gateway shares with the rest of the server.
type Options struct {
	Log     *slog.Logger
	Metrics prometheus.Registerer
	// MaxInstance bounds an instance's bytes.
	MaxInstance int64
	// AcceptAll turns the bundles' "not scored" checks off.
	AcceptAll bool
}

// Gateway is safe for concurrent use once it has started.
type Gateway struct {
	config   Config
	options  Options
	routes   routes
	senders  map[string]sender
	spool    *spool.Spool
	counters counters
	engine   *engine.Engine
	// Apart, so that no sender waits for the backlog.
	arrivals, backlog allowance
	// inEngine bounds the images that a direct request may find ahead of it.
	inEngine *semaphore.Weighted

	// stopping is closed when no more instances come, and abort ends the work that is left.
	stopping          chan struct{}
	abort             context.CancelFunc
	scorers, couriers sync.WaitGroup
}

// Open checks the settings and takes up the spool. The gateway must be closed.
func Open(config Config, options Options) (*Gateway, error) {
	g, err := configure(config, options)
	if err != nil {
		return nil, err
	}
	if g.spool, err = spool.Open(g.config.Spool, g.config.SpoolSize, g.destinations()); err != nil {
		return nil, err
	}
	g.counters = newCounters(options.Metrics, g.spool, g.destinations())
	return g, nil
}

// configure is the part of Open that changes nothing outside the process.
func configure(config Config, options Options) (_ *Gateway, err error) {
	g := &Gateway{options: options, senders: map[string]sender{}, stopping: make(chan struct{})}
	if g.config, err = config.complete(); err != nil {
		return nil, err
	}
	for _, name := range g.destinations() {
		if g.senders[name], err = g.config.Destinations[name].sender(g.config.AETitle); err != nil {
			return nil, fmt.Errorf("destination %s: %w", name, err)
		}
	}
	g.routes, err = newRoutes(g.config)
	return g, err
}

func (g *Gateway) destinations() []string { return slices.Sorted(maps.Keys(g.config.Destinations)) }

// Approve reports why the routes cannot work with a catalog.
func (g *Gateway) Approve(catalog *engine.Catalog) error {
	for index, route := range g.routes.list {
		err := route.check(catalog, !g.config.WithoutPixelCheck && !g.options.AcceptAll)
		if err != nil && len(g.config.Routes) > 0 {
			err = fmt.Errorf("route %d: %w", index+1, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Start scores and delivers until Stop.
func (g *Gateway) Start(scorer *engine.Engine) error {
	catalog, release := scorer.Hold()
	defer release()
	if err := g.Approve(catalog); err != nil {
		return err
	}
	ctx, abort := context.WithCancel(context.Background())
	g.engine, g.abort = scorer, abort
	g.arrivals, g.backlog = newAllowance(scorer.Budget(), 1), newAllowance(scorer.Budget(), 4)
	g.inEngine = semaphore.NewWeighted(int64(scorer.Width()))
	for range scorersPerPlace * scorer.Width() {
		g.scorers.Go(func() { g.scoreAll(ctx) })
	}
	for name := range g.senders {
		g.couriers.Go(func() { g.deliverAll(ctx, name) })
	}
	g.couriers.Go(g.watchOperator)
	return nil
}

// Stop works off the spool until ctx ends or a destination fails. What is left waits there for the next start.
// Nothing may be received any more.
func (g *Gateway) Stop(ctx context.Context) {
	defer g.abort()
	defer context.AfterFunc(ctx, g.abort)()
	close(g.stopping)
	g.spool.EndInstances()
	g.scorers.Wait()
	g.spool.EndDeliveries()
	g.couriers.Wait()
	depths := g.spool.Depths()
	g.options.Log.Info("gateway stopped", "received", depths[spool.Received].Count, "due", depths[spool.Due].Count, "parked", depths[spool.Parked].Count)
}

// Close lets go of the spool.
func (g *Gateway) Close() error { return g.spool.Close() }

func (g *Gateway) watchOperator() {
	for g.pause(time.Second) {
		if err := g.spool.Refresh(); err != nil {
			g.options.Log.Error("cannot read the spool", "error", err)
		}
	}
}

// pause waits, and reports false as soon as the gateway stops.
func (g *Gateway) pause(length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-g.stopping:
		return false
	}
}

func newBackOff() backoff.BackOff {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = longestPause
	return pauses
}
