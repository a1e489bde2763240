package study

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/run"
)

// spent sums up the histories of some stages.
type spent struct {
	seconds, epochs float64
	peakBytes       uint64
}

func spentOn(dir string, phase run.Phase, names []string) (s spent, err error) {
	for _, name := range names {
		history, err := run.Dir(dir).Stage(phase, name).History()
		if err != nil {
			return spent{}, err
		}
		s = spent{s.seconds + history.Seconds, s.epochs + float64(history.Epochs), max(s.peakBytes, history.PeakBytes)}
	}
	return s, nil
}

// costs are what it takes to train and to hold a model. Its training is all that it could not be had without.
func (t task) costs(exported *bundle.Bundle, model bundle.Model) (map[string]float64, error) {
	plan, needed := t.recipe.Plan(), model.Networks()
	switch {
	case model.Name == export.Student:
		needed = t.recipe.Networks()
	case len(model.Members) > 0:
		needed = export.Candidates(t.recipe.Networks())
	}
	var stages []string
	if t.pretraining != "" {
		for _, n := range plan.Networks {
			for slices.Contains(needed, n.Name) && len(stages) <= slices.Max(n.Stages) {
				stages = append(stages, method.SnapshotName(len(stages)))
			}
		}
	}
	pretraining, err := spentOn(t.pretraining, run.Pretraining, stages)
	if err != nil {
		return nil, err
	}
	finetuning, err := spentOn(t.Out, run.Finetuning, needed)
	if err != nil {
		return nil, err
	}
	own, err := spentOn(t.Out, run.Finetuning, model.Networks())
	if err != nil {
		return nil, err
	}
	file, err := os.Stat(filepath.Join(run.Dir(t.Out).Bundle(), bundle.FileName(model.Name, bundle.FP32)))
	if err != nil {
		return nil, err
	}
	classifier := plan.Classifier(network.Signature{Input: exported.Preprocess, Task: exported.Task, Classes: len(exported.Classes)})
	networks := float64(len(model.Networks()))
	figures := map[string]float64{
		"parameters": networks * float64(network.Parameters(classifier)), "multiply_adds": networks * float64(classifier.MultiplyAdds()),
		"file_bytes": float64(file.Size()), "finetuning_epoch_seconds": own.seconds / own.epochs,
		"training_seconds": pretraining.seconds + finetuning.seconds, "peak_bytes": float64(max(pretraining.peakBytes, finetuning.peakBytes)),
	}
	if len(stages) > 0 {
		figures["pretraining_epoch_seconds"] = pretraining.seconds / pretraining.epochs
	}
	return figures, nil
}
