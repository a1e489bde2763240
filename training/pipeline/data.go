package pipeline

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"

	"github.com/currimae/currimae/models/bundle"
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
	slog.Info("split", "train", len(train.Samples), "validation", len(held.Samples), "held_out_for_testing", len(split.Test.Samples))
	if held.Source != train.Source {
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

// fingerprint reads a split's images for its labelledFingerprint.
func fingerprint(ctx context.Context, split *dataset.Split) (string, error) {
	digests, err := dataset.Digests(ctx, slices.Concat(split.Train.Paths(), split.Validation.Paths()))
	return labelledFingerprint(split, digests[:len(split.Train.Samples)], digests[len(split.Train.Samples):]), err
}

// labelledFingerprint sums up a split's classes, labels and the digests of its images.
func labelledFingerprint(split *dataset.Split, train, validation []string) string {
	digest := sha256.New()
	for i, set := range []dataset.Set{split.Train, split.Validation} {
		fmt.Fprintf(digest, "%s %q %s %v\n", set.Task, set.Classes, dataset.Fingerprint([][]string{train, validation}[i]), set.Labels())
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}
