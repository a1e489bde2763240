package run

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"strconv"

	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/trainer"
)

const (
	weightsEnding = ".safetensors"
	historyEnding = ".json"
)

// Phase is a folder of stages.
type Phase string

// The phases of a run.
const (
	Pretraining Phase = "pretrain"
	Finetuning  Phase = "finetune"
)

// Stage is the files of one cycle of training: checkpoints while it runs, and then its weights.
type Stage struct {
	Name  string
	dir   Dir
	phase Phase
}

// Stage names a stage of the run, whether or not it has begun.
func (d Dir) Stage(phase Phase, name string) Stage { return Stage{Name: name, dir: d, phase: phase} }

func (s Stage) path(ending string) string { return s.dir.path(string(s.phase), s.Name+ending) }

// Finished reports whether the stage has its weights.
func (s Stage) Finished() bool { return exists(s.path(weightsEnding)) }

// begun reports whether the stage has weights or a checkpoint.
func (s Stage) begun() bool {
	checkpoints, _ := s.checkpoints() // a folder that cannot be read fails when it is trained in
	return len(checkpoints) > 0 || s.Finished()
}

// History reads the stage's curve, time and memory, up to its end or its newest checkpoint.
func (s Stage) History() (history trainer.History, err error) {
	err = ReadJSON(s.path(historyEnding), &history)
	return history, err
}

// finish saves the weights after everything else, as they mark the stage as finished.
func (s Stage) finish(set weights.Set, history trainer.History, metadata map[string]string) error {
	if err := writeJSON(s.path(historyEnding), history); err != nil {
		return err
	}
	if err := writeWeights(s.path(weightsEnding), set, metadata); err != nil {
		return err
	}
	return s.prune(0)
}

func (d Dir) snapshot(stage int) Stage { return d.Stage(Pretraining, method.SnapshotName(stage)) }

func (d Dir) momentsPath(stage int) string {
	return d.path(string(Pretraining), fmt.Sprintf("moments-%d%s", stage+1, weightsEnding))
}

// HasSnapshot reports whether a stage of pretraining is finished.
func (d Dir) HasSnapshot(stage int) bool { return d.snapshot(stage).Finished() }

// ImportSnapshot stores a snapshot that was made elsewhere.
func (d Dir) ImportSnapshot(stage int, set weights.Set) error {
	return writeWeights(d.snapshot(stage).path(weightsEnding), set, map[string]string{})
}

// SaveSheet stores a stage's reconstructions, which show patients' images.
func (d Dir) SaveSheet(stage int, sheet image.Image) error {
	var picture bytes.Buffer
	if err := png.Encode(&picture, sheet); err != nil {
		return err
	}
	return writeFile(d.snapshot(stage).path(".png"), picture.Bytes(), 0o600)
}

// SaveSnapshot finishes a stage of pretraining.
func (d Dir) SaveSnapshot(stage int, end trainer.Checkpoint) error {
	metadata := map[string]string{"steps": strconv.Itoa(end.Steps)}
	if err := writeWeights(d.momentsPath(stage), end.Moments, metadata); err != nil {
		return err
	}
	return d.snapshot(stage).finish(end.Weights, end.History, metadata)
}

// Snapshot reads the weights after a stage.
func (d Dir) Snapshot(stage int) (weights.Set, error) {
	set, _, err := readWeights(d.snapshot(stage).path(weightsEnding))
	return set, err
}

// State reads what a stage left for the next to go on from.
func (d Dir) State(stage int) (state trainer.State, err error) {
	var metadata map[string]string
	if state.Moments, metadata, err = readWeights(d.momentsPath(stage)); err != nil {
		return state, err
	}
	if state.Steps, err = strconv.Atoi(metadata["steps"]); err != nil {
		return state, fmt.Errorf("%s has no step count: %w", d.momentsPath(stage), err)
	}
	state.Weights, err = d.Snapshot(stage)
	return state, err
}

// HasNetwork reports whether the named network is fine-tuned.
func (d Dir) HasNetwork(name string) bool { return d.Stage(Finetuning, name).Finished() }

// SaveNetwork finishes the fine-tuning of a network, with the weights of its best epoch.
func (d Dir) SaveNetwork(name string, end trainer.Checkpoint) error {
	if err := os.RemoveAll(d.exportMark()); err != nil {
		return err
	}
	return d.Stage(Finetuning, name).finish(end.Best, end.History, map[string]string{"epoch": strconv.Itoa(end.History.BestEpoch)})
}

func (d Dir) exportMark() string { return d.path(string(Finetuning), ".exported") }

// MarkExported notes that the bundle holds the networks as they are now, and how it was written.
func (d Dir) MarkExported(how string) error { return os.WriteFile(d.exportMark(), []byte(how), 0o644) }

// IsExported reports whether no network has been saved since MarkExported was told the same.
func (d Dir) IsExported(how string) bool {
	marked, err := os.ReadFile(d.exportMark())
	return err == nil && string(marked) == how
}

// Network reads the weights of a fine-tuned network.
func (d Dir) Network(name string) (weights.Set, error) {
	if !d.HasNetwork(name) {
		return nil, fmt.Errorf("%s has not fine-tuned %s yet: run train or finetune to the end", d, name)
	}
	set, _, err := readWeights(d.Stage(Finetuning, name).path(weightsEnding))
	return set, err
}
