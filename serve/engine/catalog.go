package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/currimae/currimae/models/bundle"
)

// ErrUnknownModel is returned for a name that the engine does not serve.
var ErrUnknownModel = errors.New("no such model")

// Model is a network or an ensemble that the engine serves.
type Model struct {
	// Name starts with the bundle's name and a dot, where the bundle was given one.
	Name string
	// Members names the networks of an ensemble in the same way, and is empty for a single network.
	Members   []string
	Precision bundle.Precision
	Bundle    *bundle.Bundle
	// Record is the model's entry in the manifest.
	Record bundle.Model

	networks []*network
	device   *device
}

// Positive names the classes that the model's scores call present.
func (m *Model) Positive(scores []float32) []string { return m.Bundle.Positive(m.Record, scores) }

// Catalog is the models that an engine serves between two reloads.
type Catalog struct {
	models []*Model
	// byName also holds the aliases of the default models.
	byName map[string]*Model

	holders sync.WaitGroup
}

// Models lists the catalog.
func (c *Catalog) Models() []*Model { return c.models }

func newCatalog(config Config) (*Catalog, error) {
	all := &Catalog{byName: map[string]*Model{}}
	for _, source := range config.Bundles {
		if err := all.add(source, config.Precision); err != nil {
			return nil, err
		}
	}
	served, err := all.only(config.Models)
	if err != nil {
		return nil, err
	}
	for _, model := range served.models {
		if err := model.Bundle.CheckPrecision(model.Record, config.Precision); err != nil {
			return nil, fmt.Errorf("cannot serve %s: %w", model.Name, err)
		}
	}
	return served, nil
}

func (c *Catalog) add(source Source, precision bundle.Precision) error {
	opened, err := bundle.Open(source.Dir)
	if err != nil {
		return err
	}
	prefix := ""
	if source.Name != "" {
		prefix = source.Name + "."
	}
	// Ensembles share these with each other and with the single models.
	networks := map[string]*network{}
	for _, record := range opened.Models {
		model := &Model{Name: prefix + record.Name, Precision: precision, Bundle: opened, Record: record}
		for _, member := range record.Members {
			model.Members = append(model.Members, prefix+member)
		}
		for _, name := range record.Networks() {
			if networks[name] == nil {
				networks[name] = &network{bundle: opened, file: bundle.FileName(name, precision)}
			}
			model.networks = append(model.networks, networks[name])
		}
		c.models = append(c.models, model)
		c.byName[model.Name] = model
	}
	c.byName[prefix+bundle.DefaultAlias] = c.byName[prefix+opened.Default]
	if c.byName[bundle.DefaultAlias] == nil {
		c.byName[bundle.DefaultAlias] = c.byName[prefix+opened.Default]
	}
	return nil
}

// only keeps the named models, in the order given, or all if none is named.
func (c *Catalog) only(names []string) (*Catalog, error) {
	if len(names) == 0 {
		return c, nil
	}
	kept := &Catalog{byName: map[string]*Model{}}
	for _, name := range names {
		model, err := c.Model(name)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		if !slices.Contains(kept.models, model) {
			kept.models = append(kept.models, model)
		}
	}
	for name, model := range c.byName {
		if slices.Contains(kept.models, model) {
			kept.byName[name] = model
		}
	}
	return kept, nil
}

// Model finds a model by its name, "default", or "BUNDLE.default". The error leaves the name out, as it may
// come from a URL and the error may be logged.
func (c *Catalog) Model(name string) (*Model, error) {
	if model, found := c.byName[name]; found {
		return model, nil
	}
	names := make([]string, len(c.models))
	for index, model := range c.models {
		names[index] = model.Name
	}
	return nil, fmt.Errorf("%w: choose from %s", ErrUnknownModel, strings.Join(names, ", "))
}

// networksOf lists each network that the models need, once.
func networksOf(models []*Model) []*network {
	var networks []*network
	for _, model := range models {
		for _, network := range model.networks {
			if !slices.Contains(networks, network) {
				networks = append(networks, network)
			}
		}
	}
	return networks
}
