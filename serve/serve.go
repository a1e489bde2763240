// Package serve runs the scoring server, from loading its bundles to a clean stop.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/httpapi"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/metrics"
)

// DefaultDrain fits inside the 30 seconds that Kubernetes allows after SIGTERM.
const DefaultDrain = 25 * time.Second

// Config is a server's settings. Only Engine.Bundles is required.
type Config struct {
	// Engine's Observer is replaced by the server's metrics.
	Engine engine.Config
	// MaxBody bounds a request's bytes. Zero means a sixth of the engine's memory.
	MaxBody int64
	// Drain is how long a stop waits for the requests in progress.
	Drain time.Duration
	// Log defaults to slog's.
	Log *slog.Logger
}

// Run serves on listener, which it closes. Requests that come while the models load wait for them.
// When ctx ends it finishes the requests in progress and returns nil.
func Run(ctx context.Context, listener net.Listener, config Config) error {
	defer listener.Close()
	log, observer := cmp.Or(config.Log, slog.Default()), metrics.New()
	config.Engine.Observer = observer
	maxBody, err := config.bodyLimit()
	if err != nil {
		return err
	}
	api := httpapi.New(log, observer, maxBody)
	server := &http.Server{
		Handler:           api,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	serving, ctx := errgroup.WithContext(ctx)
	serving.Go(func() error { return server.Serve(listener) })

	scorer, err := engine.Open(ctx, config.Engine)
	api.Start(scorer)
	if err == nil {
		defer scorer.Close()
		err = observer.Watch(scorer)
	}
	switch {
	case err == nil:
		log.Info("listening", "address", listener.Addr().String(), "models", len(scorer.Models()),
			"device", scorer.Config().Runtime.Device, "precision", scorer.Config().Precision)
		<-ctx.Done()
		log.Info("stopping", "requests", scorer.Queued())
	case ctx.Err() != nil:
		err = nil // stopped while loading
	}
	stopErr := stop(server, cmp.Or(config.Drain, DefaultDrain))
	if serveErr := serving.Wait(); !errors.Is(serveErr, http.ErrServerClosed) {
		return serveErr
	}
	return cmp.Or(err, stopErr)
}

func (c Config) bodyLimit() (int64, error) {
	most := memory.LargestUpload(cmp.Or(c.Engine.Memory, engine.DefaultMemory))
	if c.MaxBody < 0 || (c.MaxBody > 0 && c.MaxBody > most) {
		return 0, fmt.Errorf("--max-body must be from 1 to %d MiB, a sixth of --memory", most/memory.MiB)
	}
	return cmp.Or(c.MaxBody, most), nil
}

func stop(server *http.Server, drain time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), drain)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		_ = server.Close() // the listener is closed already, and nothing else can fail
		return fmt.Errorf("cut off the requests that were still running after %v", drain)
	}
	return nil
}
