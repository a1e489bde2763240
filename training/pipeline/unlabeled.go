package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/cache"
	"github.com/currimae/currimae/training/dataset"
)

var errNothingToPretrain = errors.New("no images are left to pretrain on: name some with --data or --unlabeled")

// pool is the images to pretrain on. Only supervised pretraining has their labels, a row for each.
type pool struct {
	paths  []string
	labels [][]bool
	task   bundle.Task
}

// listPretraining lists the unlabelled images, or else the training images.
func listPretraining(unlabeled []string, split *dataset.Split) (p pool, err error) {
	if split != nil && len(unlabeled) == 0 {
		return pool{paths: slices.Compact(split.Train.Paths())}, nil // both hips name one file
	}
	for _, source := range unlabeled {
		images, took, err := dataset.Unlabeled(source)
		if err != nil {
			return pool{}, err
		}
		slog.Info("read unlabelled images", "from", source, "took", took, "images", len(images))
		p.paths = append(p.paths, images...)
	}
	if len(p.paths) == 0 {
		return pool{}, errNothingToPretrain
	}
	return p, nil
}

// listSupervised is listPretraining with labels. Each of several sets keeps its own classes, as a multi-label task.
func listSupervised(ctx context.Context, sources []string, split *dataset.Split, input dicomio.Preprocess) (p pool, err error) {
	var sets []dataset.Set
	if split != nil && len(sources) == 0 {
		sets = append(sets, split.Train)
	}
	for _, source := range sources {
		own, err := dataset.OpenSplit(ctx, source, "", outsideValidation)
		if err != nil {
			return pool{}, fmt.Errorf("supervised pretraining needs the labels of --unlabeled: %w", err)
		}
		if err := own.Train.Suit(input); err != nil {
			return pool{}, err
		}
		if !own.OwnValidation { // held out only just now
			own.Train.Samples = append(own.Train.Samples, own.Validation.Samples...)
		}
		own.Train.Log()
		sets = append(sets, own.Train)
	}
	if len(sets) == 0 {
		return pool{}, errNothingToPretrain
	}
	if p.task = sets[0].Task; len(sets) > 1 {
		p.task = bundle.MultiLabel
	}
	before, after := 0, 0
	for _, set := range sets {
		after += len(set.Classes)
	}
	for _, set := range sets {
		after -= len(set.Classes)
		for _, sample := range set.Samples {
			p.paths, p.labels = append(p.paths, sample.Path), append(p.labels, slices.Concat(make([]bool, before), sample.Labels, make([]bool, after)))
		}
		before += len(set.Classes)
	}
	return p, nil
}

// distinct returns the places of the readable files, each content once, and none that a file of heldOut has.
func distinct(files []cache.File, heldOut ...[]cache.File) (places []int) {
	seen := map[string]bool{}
	for _, group := range heldOut {
		for _, file := range group {
			seen[file.Digest] = true
		}
	}
	for place, file := range files {
		if !file.Skipped && !seen[file.Digest] {
			places, seen[file.Digest] = append(places, place), true
		}
	}
	return places
}

// chosen is the part of a pool that is pretrained on: a digest for each file, and a key for each sample.
type chosen struct {
	digests, keys []string
	labels        [][]bool
}

func (p pool) choose(view dataset.View, files []cache.File, heldOut ...[]cache.File) (c chosen) {
	for _, place := range distinct(files, heldOut...) {
		c.digests = append(c.digests, files[place].Digest)
		for sample := range view.Samples() {
			if c.keys = append(c.keys, files[place].Key()); p.labels != nil {
				c.labels = append(c.labels, p.labels[place+sample])
			}
		}
	}
	return c
}

// labelling is the fingerprint of what is read besides the images, or empty if nothing is.
func (c chosen) labelling() string {
	if c.labels == nil && slices.Equal(c.keys, c.digests) {
		return ""
	}
	return dataset.Fingerprint(append(slices.Clip(c.keys), fmt.Sprint(c.labels)))
}
