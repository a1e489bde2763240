package pipeline

import (
	"context"
	"crypto/sha256"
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
	slog.Info("read labels", "from", train.Source, "task", train.Task, "classes", train.Classes,
		"train", len(train.Samples), "validation", len(held.Samples))
	if len(train.Remarks) > 0 {
		slog.Warn("columns with no 0 or 1 are not labels", "columns", train.Remarks)
	}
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

// pretrainingImages lists the unlabelled images, or else the training images. Validation images stay out.
func pretrainingImages(unlabeled []string, split *dataset.Split) ([]string, error) {
	if len(unlabeled) == 0 {
		return split.Train.Paths(), nil
	}
	seen := map[string]bool{}
	if split != nil {
		for _, path := range split.Validation.Paths() {
			seen[path] = true
		}
	}
	var all []string
	for _, source := range unlabeled {
		paths, err := dataset.Unlabeled(source)
		if err != nil {
			return nil, err
		}
		before := len(all)
		for _, path := range paths {
			if !seen[path] {
				seen[path], all = true, append(all, path)
			}
		}
		slog.Info("read unlabelled images", "from", source, "images", len(all)-before)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("every image of %s is held out for validation", unlabeled[0])
	}
	return all, nil
}

// fingerprint digests a split's images, labels and classes.
func fingerprint(ctx context.Context, split *dataset.Split) (string, error) {
	digest := sha256.New()
	for _, set := range []dataset.Set{split.Train, split.Validation} {
		images, err := dataset.Fingerprint(ctx, set.Paths())
		if err != nil {
			return "", err
		}
		fmt.Fprintf(digest, "%s %q %s %v\n", set.Task, set.Classes, images, set.Labels())
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}

func decodeLabelled(ctx context.Context, set dataset.Set, view dataset.View, progress io.Writer) (finetune.Labelled, error) {
	images, err := dataset.Decode(ctx, set.Paths(), view, progress)
	return finetune.Labelled{Images: images, Labels: set.Labels()}, err
}
