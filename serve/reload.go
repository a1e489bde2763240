package serve

import (
	"context"
	"slices"

	"github.com/currimae/currimae/serve/engine"
)

// reloadOnRequest returns when ctx ends.
func (s *server) reloadOnRequest(ctx context.Context) {
	for {
		select {
		case <-s.Reloads:
			_ = s.reload(ctx) // it has logged the fault, and the old models go on
		case <-ctx.Done():
			return
		}
	}
}

// reload swaps in the bundles that have changed, unless one is broken or does not suit the gateway's routes.
func (s *server) reload(ctx context.Context) error {
	approve := func(*engine.Catalog) error { return nil }
	if s.gateway != nil {
		approve = s.gateway.Approve
	}
	changed, err := s.engine.Reload(ctx, approve)
	if err != nil {
		s.metrics.Reloaded("failed")
		s.Log.Error("cannot reload: the old models go on serving", "error", err)
		return err
	}
	outcome := "unchanged"
	if changed {
		outcome = "loaded"
	}
	var versions []string
	for _, model := range s.engine.Models() {
		versions = append(versions, model.Bundle.Version())
	}
	s.metrics.Reloaded(outcome)
	s.Log.Info("reloaded", "outcome", outcome, "versions", slices.Compact(versions))
	return nil
}
