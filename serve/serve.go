// Package serve runs the scoring server and its PACS gateway, from loading the bundles to a clean stop.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/serve/access"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/gateway"
	"github.com/currimae/currimae/serve/httpapi"
	"github.com/currimae/currimae/serve/metrics"
)

// server is what Run has set up so far.
type server struct {
	Config
	ports   Ports
	metrics *metrics.Metrics
	api     *httpapi.API
	gateway *gateway.Gateway // nil unless one was asked for
	engine  *engine.Engine
}

// Run serves on ports, which it closes. Requests that come while the models load wait for them.
// When ctx ends it finishes the work in progress and returns nil.
func Run(ctx context.Context, ports Ports, config Config) error {
	defer ports.close()
	s := &server{Config: config, ports: ports, metrics: metrics.New()}
	s.Log, s.Drain, s.Engine.Observer = cmp.Or(s.Log, slog.Default()), cmp.Or(s.Drain, DefaultDrain), s.metrics
	if err := s.prepare(); err != nil {
		return err
	}
	if s.gateway != nil {
		defer s.gateway.Close()
	}
	web := &http.Server{
		Handler:           s.api,
		ReadHeaderTimeout: 10 * time.Second, // the TLS handshake's too
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	serving, ctx := errgroup.WithContext(ctx)
	serving.Go(func() error {
		if err := web.Serve(s.ports.HTTP); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	if err := s.start(ctx); err != nil {
		if ctx.Err() != nil {
			err = nil // stopped while loading
		}
		s.api.Start(nil)
		return cmp.Or(err, s.stop(web, serving))
	}
	defer s.engine.Close()
	s.api.Start(&httpapi.Backend{Engine: s.engine, Reload: s.reload, Gateway: s.gateway})
	if s.ports.DICOM != nil {
		serving.Go(func() error { return s.gateway.ServeDICOM(ctx, s.ports.DICOM, s.Drain) })
	}
	s.Log.Info("listening", append(s.ports.addresses(), "models", len(s.engine.Models()),
		"device", s.engine.Config().Runtime.Device, "precision", s.engine.Config().Precision)...)
	s.reloadOnRequest(ctx)
	s.Log.Info("stopping", "requests", s.engine.Queued())
	return s.stop(web, serving)
}

// prepare checks all that can be checked before the models load.
func (s *server) prepare() error {
	maxBody, err := s.bodyLimit()
	if err != nil {
		return err
	}
	guard, err := access.NewGuard(s.Access, s.ports.HTTP.Addr())
	if err != nil {
		return err
	}
	if err := s.ports.secure(s.Access, s.Log); err != nil {
		return err
	}
	s.api = httpapi.New(httpapi.Options{Log: s.Log, Metrics: s.metrics, Guard: guard, MaxBody: maxBody, AcceptAll: s.AcceptAll})
	if s.Gateway.Wanted() || s.ports.DICOM != nil {
		s.gateway, err = gateway.Open(s.Gateway, gateway.Options{Log: s.Log, Metrics: s.metrics.Registerer(), MaxInstance: maxBody, AcceptAll: s.AcceptAll})
	}
	return err
}

// start sets s.engine only if everything runs.
func (s *server) start(ctx context.Context) error {
	scorer, err := engine.Open(ctx, s.Engine)
	if err != nil {
		return err
	}
	if err = s.metrics.Watch(scorer); err == nil && s.gateway != nil {
		err = s.gateway.Start(scorer)
	}
	if err != nil {
		return errors.Join(err, scorer.Close())
	}
	s.engine = scorer
	return nil
}

// stop closes the ports, lets their requests finish, and gives the gateway what is left of the time.
func (s *server) stop(web *http.Server, serving *errgroup.Group) (cutOff error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.Drain)
	defer cancel()
	if err := web.Shutdown(ctx); err != nil {
		_ = web.Close() // the listener is closed already, and nothing else can fail
		cutOff = fmt.Errorf("cut off the requests that were still running after %v", s.Drain)
	}
	err := serving.Wait()
	if s.gateway != nil && s.engine != nil {
		s.gateway.Stop(ctx)
	}
	return cmp.Or(err, cutOff)
}
