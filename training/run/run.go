// Package run is the folder in which training keeps its settings, its split, its checkpoints and each finished stage.
package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/currimae/currimae/deploy/version"
	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/training/dataset"
)

const (
	recordFile = "run.json"
	splitFile  = "split.json"
)

// Dir is the path of a run.
type Dir string

func (d Dir) path(parts ...string) string { return filepath.Join(string(d), filepath.Join(parts...)) }

// Bundle is where the run's models are exported to.
func (d Dir) Bundle() string { return d.path("bundle") }

// Record reads the run's settings.
func (d Dir) Record() (Record, error) {
	var record Record
	err := ReadJSON(d.path(recordFile), &record)
	if errors.Is(err, fs.ErrNotExist) {
		return Record{}, fmt.Errorf("%s is not a run: %w", d, err)
	}
	if record.Format > Format {
		return Record{}, fmt.Errorf("%s has format %d, and this release reads up to %d", d, record.Format, Format)
	}
	if err == nil && record.Recipe.Own() == nil {
		return Record{}, fmt.Errorf("%s was trained with the method %q, which this release lacks", d, record.Recipe.Method)
	}
	return record, err
}

// Split reads the images that the run trains and validates on, and those that it holds out for testing.
func (d Dir) Split() (split dataset.Split, err error) {
	err = ReadJSON(d.path(splitFile), &split)
	return split, err
}

// Begin takes the folder for this process, until release, and clears away what killed runs left. It refuses a
// folder that was trained under other settings than record's, before any time is spent on the data.
func (d Dir) Begin(record Record, finetunes bool) (release func() error, err error) {
	if err := d.create(); err != nil {
		return nil, err
	}
	lock := flock.New(d.path(".lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("another process is training in %s", d)
	}
	before, err := d.recordIfAny()
	if err == nil {
		record.PretrainData, record.FinetuneData, record.FinetuneSkips = before.PretrainData, before.FinetuneData, before.FinetuneSkips
		record.PretrainLabels = before.PretrainLabels
		err = d.mayResume(before, record, finetunes)
	}
	if err == nil {
		err = d.sweep()
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock.Close, nil
}

func (d Dir) create() error {
	if err := os.MkdirAll(string(d), 0o755); err != nil {
		return err
	}
	if exists(d.path(recordFile)) {
		return nil
	}
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		// A log of this very command may be there already.
		if !strings.HasPrefix(entry.Name(), ".") && filepath.Ext(entry.Name()) != ".log" {
			return fmt.Errorf("%s is neither a run nor empty", d)
		}
	}
	return err
}

// Store saves record, now with its fingerprints, and split, which may be nil. It refuses data that is not what
// the folder was trained on.
func (d Dir) Store(record Record, split *dataset.Split, finetunes bool) error {
	before, err := d.recordIfAny()
	if err != nil {
		return err
	}
	if err := d.mayResume(before, record, finetunes); err != nil {
		return err
	}
	record.Devices = slices.Compact(append(before.Devices, record.Devices...))
	if !finetunes && d.holdsWeights(Finetuning) {
		// Pretraining alone has nothing to add to a run that has gone further.
		record, split = before, nil
	}
	record.Format, record.Versions = Format, slices.Compact(append(before.Versions, version.Program()))
	if err := writeJSON(d.path(recordFile), record); err != nil || split == nil {
		return err
	}
	return writeJSON(d.path(splitFile), split)
}

func (d Dir) recordIfAny() (Record, error) {
	if !exists(d.path(recordFile)) {
		return Record{}, nil
	}
	return d.Record()
}

// mayResume compares whatever the weights and checkpoints in the folder depend on.
func (d Dir) mayResume(before, now Record, finetunes bool) error {
	var difference error
	switch {
	case d.holdsWeights(Finetuning) && finetunes:
		difference = changed(before.finetuning(), now.finetuning())
		if difference == nil && d.Stage(Finetuning, export.Student).begun() {
			difference = changed(before.distilling(), now.distilling())
		}
	case d.holdsWeights(Finetuning) || d.holdsWeights(Pretraining):
		difference = changed(before.pretraining(), now.pretraining())
	}
	for _, phase := range []Phase{Pretraining, Finetuning} {
		if difference == nil && d.holdsCheckpoints(phase) {
			difference = changed(before.normalising(phase), now.normalising(phase))
		}
	}
	if difference != nil {
		return fmt.Errorf("cannot resume %s, as %w: restore that, or choose another --out", d, difference)
	}
	return nil
}

func (d Dir) holdsWeights(phase Phase) bool     { return d.holds(phase, "*"+weightsEnding) }
func (d Dir) holdsCheckpoints(phase Phase) bool { return d.holds(phase, "*.step-*"+weightsEnding) }

func (d Dir) holds(phase Phase, pattern string) bool {
	found, _ := fs.Glob(os.DirFS(d.path(string(phase))), pattern) // only a malformed pattern fails
	return len(found) > 0
}
