package export

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/trainer"
)

const preferredDefault = "ge2"

// Network is one classifier and its weights. Those of a bundle may differ in all but their signature.
type Network struct {
	Name       string
	Classifier network.Classifier
	Weights    weights.Set
}

// Request is everything that goes into a bundle.
type Request struct {
	Input    dicomio.Preprocess
	Task     bundle.Task
	Classes  []string
	Networks []Network
	// Ensembles are given by their names and members. With Labels, the greedy ones are added to them.
	Ensembles []bundle.Model
	// Default is ge2 when empty, or else the first network.
	Default string
	// Images are inputs as served, on which the files are checked. Labels, if any, has a row for each.
	Images trainer.Images
	Labels [][]bool
	// Plain writes fp32 alone, which needs no trials.
	Plain bool
	// Accept goes into the manifest, and Files beside it.
	Accept   accept.Rules
	Files    map[string][]byte
	Out      string
	Progress io.Writer
}

// Signature is what every network of the request must take and give.
func (r Request) Signature() network.Signature {
	return network.Signature{Input: r.Input, Task: r.Task, Classes: len(r.Classes)}
}

// validate finds every fault of the request that shows without running a network.
func (r Request) validate() error {
	if err := r.manifest(nil).Validate(); err != nil {
		return err
	}
	for _, n := range r.Networks {
		if !reflect.DeepEqual(n.Classifier.Describe(), r.Signature()) {
			return errors.New(n.Name + " has another preprocessing, task or number of classes than the bundle")
		}
		if err := n.Classifier.Validate(); err != nil {
			return err
		}
		if err := n.Weights.Check(network.Stored(n.Classifier)); err != nil {
			return fmt.Errorf("%s does not fit the architecture, preprocessing and %d classes: %w", n.Name, len(r.Classes), err)
		}
	}
	return nil
}

// manifest lists the networks, then the ensembles. Until the networks' scores on the labelled images are
// known, the greedy ensembles hold the first candidates.
func (r Request) manifest(scores Scores) bundle.Manifest {
	m := bundle.Manifest{Task: r.Task, Classes: r.Classes, Preprocess: r.Input, Accept: r.Accept, Default: r.Default}
	for _, network := range r.Networks {
		m.Models = append(m.Models, bundle.Model{Name: network.Name})
	}
	m.Models = append(m.Models, r.Ensembles...)
	for _, ensemble := range r.greedy(scores) {
		if _, given := m.Model(ensemble.Name); !given {
			m.Models = append(m.Models, ensemble)
		}
	}
	if _, ok := m.Model(preferredDefault); ok {
		m.Default = cmp.Or(m.Default, preferredDefault)
	} else if len(m.Models) > 0 {
		m.Default = cmp.Or(m.Default, m.Models[0].Name)
	}
	if r.Task == bundle.MultiLabel {
		m.Thresholds = map[string]float32{}
		for _, class := range r.Classes {
			m.Thresholds[class] = bundle.DefaultThreshold
		}
	}
	return m
}

// greedy is the ensembles that the labels pick.
func (r Request) greedy(scores Scores) []bundle.Model {
	if r.Labels == nil {
		return nil
	}
	var names []string
	for _, n := range r.Networks {
		names = append(names, n.Name)
	}
	return Greedy(Candidates(names), scores, r.Labels)
}
