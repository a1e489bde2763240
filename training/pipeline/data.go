package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/metrics"
	"github.com/currimae/currimae/training/recipe"
)

// openSplit reads labelled data, says what it found, and refuses what could not end in a bundle.
func openSplit(ctx context.Context, path string, r recipe.Recipe) (*dataset.Split, error) {
	split, err := dataset.OpenSplit(ctx, path, r.Task, r.Validation)
	if err != nil {
		return nil, err
	}
	train, held := split.Train, split.Validation
	train.Log()
	if err := train.Suit(r.Preprocess); err != nil {
		return nil, err
	}
	slog.Info("split", "train", len(train.Samples), "validation", len(held.Samples), "held_out_for_testing", len(split.Test.Samples))
	if split.OwnValidation {
		slog.Info("read validation labels", "from", held.Source, "training_images_of_its_patients_left_out", split.Overlap)
	}
	anonymous := slices.DeleteFunc(slices.Concat(train.Samples, held.Samples), func(s dataset.Sample) bool { return s.Patient != "" })
	if len(anonymous) > 0 {
		slog.Warn("images with no patient id are split one by one; a label file can have a patient column", "images", len(anonymous))
	}
	draft := bundle.Manifest{Task: train.Task, Classes: train.Classes, Preprocess: r.Preprocess, Default: "draft", Models: []bundle.Model{{Name: "draft"}}}
	if err := draft.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", train.Source, err)
	}
	if !metrics.Rankable(held.Labels()) {
		return nil, fmt.Errorf("no class has both positives and negatives among the %d validation images of %s, so models cannot be ranked",
			len(held.Samples), held.Source)
	}
	return &split, nil
}

func signatureOf(input dicomio.Preprocess, set dataset.Set) network.Signature {
	return network.Signature{Input: input, Task: set.Task, Classes: len(set.Classes)}
}
