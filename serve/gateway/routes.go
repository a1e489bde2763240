package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
)

// address is what picks a route. An empty modality stands for the rest of that title's.
type address struct{ calledAE, modality string }

// routes has no two routes that could take the same instance.
type routes struct {
	list      []*Route
	byAddress map[address]*Route
}

func newRoutes(config Config) (routes, error) {
	r := routes{byAddress: map[address]*Route{}}
	if len(config.Routes) == 0 {
		config.Routes = []Route{{}}
	}
	for index, route := range config.Routes {
		if err := r.add(route, config); err != nil {
			return routes{}, fmt.Errorf("route %d: %w", index+1, err)
		}
	}
	return r, nil
}

func (r *routes) add(route Route, config Config) error {
	route.CalledAE = strings.TrimSpace(cmp.Or(route.CalledAE, config.AETitle))
	if err := dimse.CheckTitle(route.CalledAE); err != nil {
		return err
	}
	if len(route.To) == 0 {
		route.To = slices.Sorted(maps.Keys(config.Destinations))
	}
	for _, name := range route.To {
		if _, found := config.Destinations[name]; !found {
			return fmt.Errorf("there is no destination named %q", name)
		}
	}
	if len(route.Modality) == 0 {
		route.Modality = oneOrMore{""}
	}
	for _, modality := range route.Modality {
		if strings.ContainsAny(modality, ", ") {
			return fmt.Errorf("%q is not one modality: write a list such as [CR, DX]", modality)
		}
		at := address{route.CalledAE, strings.ToUpper(modality)}
		if other := slices.Index(r.list, r.byAddress[at]); other >= 0 {
			return fmt.Errorf("route %d takes the same instances: tell them apart by called-ae or modality", other+1)
		}
		r.byAddress[at] = &route
	}
	r.list = append(r.list, &route)
	return nil
}

// find returns nil if no route takes the instance.
func (r routes) find(calledAE, modality string) *Route {
	return cmp.Or(r.byAddress[address{calledAE, strings.ToUpper(modality)}], r.byAddress[address{calledAE, ""}])
}

// titles lists the AE titles that may be called.
func (r routes) titles(own string) []string {
	titles := []string{own}
	for _, route := range r.list {
		titles = append(titles, route.CalledAE)
	}
	return titles
}

// destinations lists where the routes of a title send their results, or nothing if it has no route.
func (r routes) destinations(calledAE string) (names []string) {
	for _, route := range r.list {
		if route.CalledAE == calledAE {
			names = append(names, route.To...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// allNeed reports whether every route sends to a destination.
func (r routes) allNeed(destination string) bool {
	return !slices.ContainsFunc(r.list, func(route *Route) bool { return !slices.Contains(route.To, destination) })
}

// model finds the route's model. With none named it is the default, or the only one, of the only bundle.
func (r *Route) model(catalog *engine.Catalog) (*engine.Model, error) {
	models := catalog.Models()
	switch {
	case r.Model != "":
		return catalog.Model(r.Model)
	case slices.ContainsFunc(models, func(model *engine.Model) bool { return model.Bundle != models[0].Bundle }):
		return nil, errors.New("with several bundles, routes in the configuration file must say which model scores what")
	case len(models) == 1:
		return models[0], nil
	}
	model, err := catalog.Model(bundle.DefaultAlias)
	if err != nil {
		return nil, errors.New("--model leaves out the bundle's default model, so a route must say which one scores for the PACS")
	}
	return model, nil
}

// thresholds are those that the operator set or tuned.
func (r *Route) thresholds(model *engine.Model) map[string]float32 {
	stated := model.Bundle.StatedThresholds(model.Record)
	for class, value := range r.Thresholds {
		stated[class] = *value
	}
	return stated
}

// check reports what keeps a route from working with a catalog.
func (r *Route) check(catalog *engine.Catalog, needsPixelCheck bool) error {
	model, err := r.model(catalog)
	if err != nil {
		return err
	}
	if model.Bundle.Preprocess.NeedsLandmarks() {
		return fmt.Errorf("%s needs a landmarks file with each image, which a PACS does not send", model.Name)
	}
	if needsPixelCheck && !model.Bundle.HasPixelCheck() {
		return fmt.Errorf("%s has no check on the pixels, and would score a knee as a chest: "+
			"fit one with export --accept, or serve with --without-pixel-check", model.Name)
	}
	for class, code := range r.Codes {
		if !slices.Contains(model.Bundle.Classes, class) {
			return fmt.Errorf("there is a code for %q, which is not a class", class)
		}
		if err := code.Validate(); err != nil {
			return fmt.Errorf("the code of %q: %w", class, err)
		}
	}
	for class, value := range r.Thresholds {
		if value == nil {
			return fmt.Errorf("the threshold of %q is empty", class)
		}
	}
	return model.Bundle.CheckThresholds(r.thresholds(model))
}
