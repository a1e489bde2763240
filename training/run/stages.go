package run

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/trainer"
)

const weightsEnding = ".safetensors"

// SnapshotName names the snapshot of a stage counted from 0, and the network fine-tuned from it.
func SnapshotName(stage int) string { return fmt.Sprintf("snapshot-%d", stage+1) }

func (d Dir) snapshotPath(stage int) string {
	return d.path(pretrainFolder, SnapshotName(stage)+weightsEnding)
}

func (d Dir) momentsPath(stage int) string {
	return d.path(pretrainFolder, fmt.Sprintf("moments-%d%s", stage+1, weightsEnding))
}

func (d Dir) networkPath(name string) string { return d.path(finetuneFolder, name+weightsEnding) }

// HasSnapshot reports whether a stage of pretraining is finished.
func (d Dir) HasSnapshot(stage int) bool { return exists(d.snapshotPath(stage)) }

// SaveState finishes a stage of pretraining. The snapshot goes last, as it marks the stage as finished.
func (d Dir) SaveState(stage int, state trainer.State) error {
	if err := save(d.momentsPath(stage), state.Moments, "steps", state.Steps); err != nil {
		return err
	}
	return save(d.snapshotPath(stage), state.Weights, "steps", state.Steps)
}

// Snapshot reads the autoencoder's weights after a stage.
func (d Dir) Snapshot(stage int) (weights.Set, error) {
	set, _, err := weights.Read(d.snapshotPath(stage))
	return set, err
}

// State reads what a stage left for the next to go on from.
func (d Dir) State(stage int) (state trainer.State, err error) {
	var metadata map[string]string
	if state.Moments, metadata, err = weights.Read(d.momentsPath(stage)); err != nil {
		return state, err
	}
	if state.Steps, err = strconv.Atoi(metadata["steps"]); err != nil {
		return state, fmt.Errorf("%s has no step count: %w", d.momentsPath(stage), err)
	}
	state.Weights, err = d.Snapshot(stage)
	return state, err
}

// HasNetwork reports whether the named network is fine-tuned.
func (d Dir) HasNetwork(name string) bool { return exists(d.networkPath(name)) }

// SaveNetwork finishes the fine-tuning of a network.
func (d Dir) SaveNetwork(name string, result finetune.Result) error {
	if err := os.RemoveAll(d.exportMark()); err != nil {
		return err
	}
	return save(d.networkPath(name), result.Weights, "epoch", result.Epoch)
}

func (d Dir) exportMark() string { return d.path(finetuneFolder, ".exported") }

// MarkExported notes that the bundle holds the networks as they are now.
func (d Dir) MarkExported() error { return os.WriteFile(d.exportMark(), nil, 0o644) }

// IsExported reports whether no network has been saved since MarkExported.
func (d Dir) IsExported() bool { return exists(d.exportMark()) }

// Network reads the weights of a fine-tuned network.
func (d Dir) Network(name string) (weights.Set, error) {
	if !d.HasNetwork(name) {
		return nil, fmt.Errorf("%s has not fine-tuned %s yet: run train or finetune to the end", d, name)
	}
	set, _, err := weights.Read(d.networkPath(name))
	return set, err
}

func save(path string, set weights.Set, counter string, count int) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return weights.Write(path, set, map[string]string{counter: strconv.Itoa(count)})
}
