package explain

import (
	"fmt"
	"os"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/method/currimae"
	"github.com/currimae/currimae/training/method/gxmae"
	"github.com/currimae/currimae/training/method/plainmae"
	"github.com/currimae/currimae/training/run"
)

// subject is a model of a finished run. The bundle names its members, and the run has their weights.
type subject struct {
	dir      run.Dir
	record   run.Record
	bundle   *bundle.Bundle
	model    bundle.Model
	networks ensemble
}

func openSubject(dir, model string) (_ *subject, err error) {
	s := &subject{dir: run.Dir(dir)}
	if s.record, err = s.dir.Record(); err != nil {
		return nil, err
	}
	if s.bundle, err = bundle.Open(s.dir.Bundle()); err != nil {
		return nil, fmt.Errorf("explain needs a run that has been trained to the end: %w", err)
	}
	var found bool
	if s.model, found = s.bundle.Model(model); !found {
		var names []string
		for _, m := range s.bundle.Models {
			names = append(names, m.Name)
		}
		return nil, fmt.Errorf("the model %q is none of %q", model, names)
	}
	signature := network.Signature{Input: s.record.Recipe.Preprocess, Task: s.bundle.Task, Classes: len(s.bundle.Classes)}
	for _, name := range s.model.Networks() {
		set, err := s.dir.Network(name)
		if err != nil {
			return nil, err
		}
		m, err := newMember(export.Network{Name: name, Classifier: s.record.Recipe.Plan().Classifier(signature), Weights: set})
		if err != nil {
			return nil, fmt.Errorf("%s of %s: %w", name, dir, err)
		}
		s.networks = append(s.networks, m)
	}
	return s, nil
}

// heldOut is the run's validation images.
func (s *subject) heldOut() (dataset.Set, error) {
	split, err := s.dir.Split()
	if err != nil {
		return dataset.Set{}, err
	}
	for _, sample := range split.Validation.Samples {
		if _, err := os.Stat(sample.Path); err == nil {
			return split.Validation, nil
		}
	}
	return dataset.Set{}, fmt.Errorf("the validation images of %s are gone: name some, or for tsne give --data", s.dir)
}

// maskedPercent is how much the last stage of pretraining hid from a transformer, or 0 if it did no such thing.
func (s *subject) maskedPercent() int {
	switch own := s.record.Recipe.Own().(type) {
	case gxmae.Settings:
		return own.Masking
	case plainmae.Settings:
		return own.Masking
	case currimae.Settings:
		return own.Masking[currimae.Stages-1]
	}
	return 0
}
