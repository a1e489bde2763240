package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/trainer"
)

// keptCheckpoints leaves one to go back to if the newest is damaged.
const keptCheckpoints = 2

// checkpointName captures the name of the stage.
var checkpointName = regexp.MustCompile(`^(.+)\.step-\d+\.safetensors$`)

// The parts of a checkpoint are the prefixes of their tensors in its file. A recent epoch's part is its number.
const weightsPart, momentsPart, bestPart = "weights", "moments", "best"

// checkpoints lists the paths of the stage's checkpoints, the oldest first.
func (s Stage) checkpoints() (paths []string, err error) {
	entries, err := os.ReadDir(s.dir.path(string(s.phase)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if match := checkpointName.FindStringSubmatch(entry.Name()); match != nil && match[1] == s.Name {
			paths = append(paths, s.dir.path(string(s.phase), entry.Name()))
		}
	}
	return paths, err
}

// SaveCheckpoint writes a checkpoint, and only then removes the oldest.
func (s Stage) SaveCheckpoint(checkpoint trainer.Checkpoint) error {
	history, err := json.Marshal(checkpoint.History)
	if err != nil {
		return err
	}
	all, parts := weights.Set{}, map[string]weights.Set{weightsPart: checkpoint.Weights, momentsPart: checkpoint.Moments, bestPart: checkpoint.Best}
	for epoch, set := range checkpoint.Recent {
		parts[strconv.Itoa(epoch)] = set
	}
	for prefix, set := range parts {
		for name, tensor := range set {
			all[prefix+"."+name] = tensor
		}
	}
	path := s.path(fmt.Sprintf(".step-%010d%s", checkpoint.History.Steps, weightsEnding))
	if err := writeWeights(path, all, map[string]string{"steps": strconv.Itoa(checkpoint.Steps), "history": string(history)}); err != nil {
		return err
	}
	if err := s.prune(keptCheckpoints); err != nil {
		return err
	}
	return writeJSON(s.path(historyEnding), checkpoint.History)
}

func (s Stage) prune(keep int) error {
	paths, err := s.checkpoints()
	for ; err == nil && len(paths) > keep; paths = paths[1:] {
		err = os.Remove(paths[0])
	}
	return err
}

// Checkpoint reads the stage's newest checkpoint, which is nil if there is none.
func (s Stage) Checkpoint() (*trainer.Checkpoint, error) {
	paths, err := s.checkpoints()
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	checkpoint, err := readCheckpoint(paths[len(paths)-1])
	if err != nil {
		return nil, fmt.Errorf("cannot resume: %w; remove that file to go on from an earlier step", err)
	}
	return checkpoint, nil
}

func readCheckpoint(path string) (*trainer.Checkpoint, error) {
	all, metadata, err := readWeights(path)
	if err != nil {
		return nil, err
	}
	var checkpoint trainer.Checkpoint
	checkpoint.Steps, err = strconv.Atoi(metadata["steps"])
	if err != nil || metadata[checksumKey] == "" || json.Unmarshal([]byte(metadata["history"]), &checkpoint.History) != nil {
		return nil, fmt.Errorf("%s is damaged: it lacks its step, history or checksum", path)
	}
	parts := map[string]weights.Set{}
	for name, tensor := range all {
		part, name, _ := strings.Cut(name, ".")
		if parts[part] == nil {
			parts[part] = weights.Set{}
		}
		parts[part][name] = tensor
	}
	checkpoint.Weights, checkpoint.Moments, checkpoint.Best = parts[weightsPart], parts[momentsPart], parts[bestPart]
	checkpoint.Recent = map[int]weights.Set{}
	for part, set := range parts {
		if epoch, err := strconv.Atoi(part); err == nil {
			checkpoint.Recent[epoch] = set
		}
	}
	return &checkpoint, nil
}
