package gateway

import (
	"context"
	"slices"

	"github.com/currimae/currimae/dicomio/results"
	"github.com/currimae/currimae/serve/engine"
)

// Trial tries a gateway's settings without taking up its spool, which a running gateway may hold.
type Trial struct{ gateway *Gateway }

// NewTrial fails where Open would for the settings' sake.
func NewTrial(config Config, acceptAll bool) (Trial, error) {
	g, err := configure(config, Options{AcceptAll: acceptAll})
	return Trial{g}, err
}

// Approve reports why the routes cannot work with a catalog.
func (t Trial) Approve(catalog *engine.Catalog) error { return t.gateway.Approve(catalog) }

// Destinations lists the names that Try takes.
func (t Trial) Destinations() []string { return t.gateway.destinations() }

// Try asks a destination whether it would take the results that the routes send it. Nothing is stored.
func (t Trial) Try(ctx context.Context, name string) error {
	classes := []string{results.CaptureClass}
	for _, route := range t.gateway.routes.list {
		report := results.ComprehensiveSR
		if route.Comprehensive3D {
			report = results.Comprehensive3DSR
		}
		if slices.Contains(route.To, name) && !slices.Contains(classes, report) {
			classes = append(classes, report)
		}
	}
	return t.gateway.senders[name].Try(ctx, classes...)
}
