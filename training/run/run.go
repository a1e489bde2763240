// Package run is the folder in which training keeps its settings, its split and each finished stage.
package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/currimae/currimae/training/dataset"
)

const (
	recordFile     = "run.json"
	splitFile      = "split.json"
	pretrainFolder = "pretrain"
	finetuneFolder = "finetune"
)

// Dir is the path of a run.
type Dir string

func (d Dir) path(parts ...string) string { return filepath.Join(string(d), filepath.Join(parts...)) }

// Bundle is where the run's models are exported to.
func (d Dir) Bundle() string { return d.path("bundle") }

// Record reads the run's settings.
func (d Dir) Record() (Record, error) {
	var record Record
	err := d.readJSON(recordFile, &record)
	if errors.Is(err, fs.ErrNotExist) {
		return Record{}, fmt.Errorf("%s is not a run: %w", d, err)
	}
	if record.Format > Format {
		return Record{}, fmt.Errorf("%s has format %d, and this release reads up to %d", d, record.Format, Format)
	}
	return record, err
}

// Split reads the images that the run trains and validates on.
func (d Dir) Split() (split dataset.Split, err error) {
	err = d.readJSON(splitFile, &split)
	return split, err
}

// Begin takes the folder for this process, until release, and stores record and split, which may be nil.
// It refuses a folder whose finished stages came from other inputs.
func (d Dir) Begin(record Record, split *dataset.Split) (release func() error, err error) {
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
	if err := d.store(record, split); err != nil {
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

func (d Dir) store(record Record, split *dataset.Split) error {
	before, err := d.Record()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var difference error
	switch {
	case d.holdsWeights(finetuneFolder) && split == nil:
		// Pretraining alone has nothing to add to a run that has gone further.
		record.Recipe.Finetune, record.FinetuneSeed = before.Recipe.Finetune, before.FinetuneSeed
		record.Data, record.FinetuneData = before.Data, before.FinetuneData
		fallthrough
	case d.holdsWeights(finetuneFolder):
		difference = changed(before.finetuning(), record.finetuning())
	case d.holdsWeights(pretrainFolder):
		difference = changed(before.pretraining(), record.pretraining())
	}
	if difference != nil {
		return fmt.Errorf("cannot resume %s, as %w: restore that, or choose another --out", d, difference)
	}
	record.Format = Format
	if err := d.writeJSON(recordFile, record); err != nil || split == nil {
		return err
	}
	return d.writeJSON(splitFile, split)
}

func (d Dir) holdsWeights(folder string) bool {
	found, _ := fs.Glob(os.DirFS(d.path(folder)), "*"+weightsEnding) // only a malformed pattern fails
	return len(found) > 0
}

func (d Dir) readJSON(name string, into any) error {
	text, err := os.ReadFile(d.path(name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", d.path(name), err)
	}
	return nil
}

func (d Dir) writeJSON(name string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(d.path(name), append(text, '\n'), 0o644)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
