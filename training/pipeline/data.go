package pipeline

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/finetune"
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

// pretrainingImages lists the unlabelled images, or else the training images, and gives their digests.
// It takes each content once, and never that of a validation or held-out test image.
func pretrainingImages(ctx context.Context, unlabeled []string, split *dataset.Split) (paths, taken []string, err error) {
	var held, found []string
	if split != nil {
		held = slices.Concat(split.Validation.Paths(), split.Test.Paths())
	}
	if split != nil && len(unlabeled) == 0 {
		found = split.Train.Paths()
	}
	for _, source := range unlabeled {
		images, took, err := dataset.Unlabeled(source)
		if err != nil {
			return nil, nil, err
		}
		slog.Info("read unlabelled images", "from", source, "took", took, "images", len(images))
		found = append(found, images...)
	}
	all := slices.Concat(held, found)
	digests, err := dataset.Digests(ctx, all)
	if err != nil {
		return nil, nil, err
	}
	seen := map[string]bool{}
	for i, digest := range digests {
		if i >= len(held) && !seen[digest] {
			paths, taken = append(paths, all[i]), append(taken, digest)
		}
		seen[digest] = true
	}
	if len(paths) == 0 {
		return nil, nil, errors.New("no images are left to pretrain on: name some with --data or --unlabeled")
	}
	return paths, taken, nil
}

// fingerprint digests a split's images, labels and classes.
func fingerprint(ctx context.Context, split *dataset.Split) (string, error) {
	digest := sha256.New()
	for _, set := range []dataset.Set{split.Train, split.Validation} {
		images, err := dataset.Digests(ctx, set.Paths())
		if err != nil {
			return "", err
		}
		fmt.Fprintf(digest, "%s %q %s %v\n", set.Task, set.Classes, dataset.Fingerprint(images), set.Labels())
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}

func decodeLabelled(ctx context.Context, set dataset.Set, view dataset.View, progress io.Writer) (finetune.Labelled, error) {
	images, err := dataset.Decode(ctx, set.Paths(), view, progress)
	return finetune.Labelled{Images: images, Labels: set.Labels()}, err
}
