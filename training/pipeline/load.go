package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/currimae/currimae/training/cache"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/metrics"
	"github.com/currimae/currimae/training/pretrain"
)

// sources are the lists of files that a run reads. They grow with the data, so a run drops them before it trains.
type sources struct {
	// split is nil for a run with no labels, and pretraining empty for one that takes its snapshots as they are.
	split       *dataset.Split
	pretraining []string
	finetunes   bool
}

// images are what a run trains on. Those that it has no use for are nil.
type images struct {
	pretraining, train, validation *cache.Set
}

func (i images) close() {
	for _, set := range []*cache.Set{i.pretraining, i.train, i.validation} {
		if set != nil {
			set.Close()
		}
	}
}

// listPretraining lists the unlabelled images, or else the training images.
func listPretraining(unlabeled []string, split *dataset.Split) (paths []string, err error) {
	if split != nil && len(unlabeled) == 0 {
		return split.Train.Paths(), nil
	}
	for _, source := range unlabeled {
		images, took, err := dataset.Unlabeled(source)
		if err != nil {
			return nil, err
		}
		slog.Info("read unlabelled images", "from", source, "took", took, "images", len(images))
		paths = append(paths, images...)
	}
	if len(paths) == 0 {
		return nil, errNothingToPretrain
	}
	return paths, nil
}

var errNothingToPretrain = errors.New("no images are left to pretrain on: name some with --data or --unlabeled")

// load brings the sources into the cache, stores the record of them in the run, and maps them.
func (t *training) load(ctx context.Context) error {
	from, r := t.sources, t.record.Recipe
	t.sources = sources{}
	store, err := cache.New(t.cache, t.Progress)
	if err != nil {
		return err
	}
	unlabeled := &cache.Group{Name: "pretraining", Paths: from.pretraining, Views: []dataset.View{pretrain.View(r.Encoder())}}
	train, held, test := &cache.Group{Name: "training"}, &cache.Group{Name: "validation"}, &cache.Group{Name: "test"}
	if split := from.split; split != nil {
		train.Paths, held.Paths, test.Paths = split.Train.Paths(), split.Validation.Paths(), split.Test.Paths()
	}
	if from.finetunes {
		train.Views, held.Views = []dataset.View{finetune.View(r.Encoder())}, []dataset.View{dataset.AsServed(r.Preprocess)}
	}
	files, err := store.Add(ctx, train, held, test, unlabeled)
	if err != nil {
		return err
	}

	var digests, trainDigests, heldDigests []string
	if len(from.pretraining) > 0 {
		if digests = distinct(files[unlabeled], files[held], files[test]); len(digests) == 0 {
			return errNothingToPretrain
		}
		slog.Info("chose the pretraining images", "images", len(digests), "repeated_held_out_or_unreadable", len(from.pretraining)-len(digests))
		t.record.PretrainData = dataset.Fingerprint(digests)
	}
	if split := from.split; split != nil {
		t.record.FinetuneData = labelledFingerprint(split, digestsOf(files[train]), digestsOf(files[held]))
		var skipped [2][]int
		trainDigests, skipped[0] = dropSkipped(&split.Train, files[train])
		heldDigests, skipped[1] = dropSkipped(&split.Validation, files[held])
		dropSkipped(&split.Test, files[test])
		t.record.FinetuneSkips = dataset.Fingerprint([]string{fmt.Sprint(skipped)})
		if len(trainDigests) == 0 || !metrics.Rankable(split.Validation.Labels()) {
			return fmt.Errorf("too few images of %s are readable to train and to rank models", split.Train.Source)
		}
		t.task, t.classes = split.Train.Task, len(split.Train.Classes)
	}
	if err := t.dir.Store(t.record, from.split, from.finetunes); err != nil {
		return err
	}

	if len(digests) > 0 {
		if err := t.dir.SavePretrainingDigests(digests); err != nil {
			return err
		}
		t.images.pretraining, err = store.Open(unlabeled.Views[0], digests, nil)
	} else {
		t.warnOfPretrained(files[held], files[test])
	}
	if err != nil || !from.finetunes {
		return err
	}
	if t.images.train, err = store.Open(train.Views[0], trainDigests, from.split.Train.Labels()); err != nil {
		return err
	}
	t.images.validation, err = store.Open(held.Views[0], heldDigests, from.split.Validation.Labels())
	return err
}

// distinct returns the digests of the readable files, each once, and none that a file of heldOut has.
func distinct(files []cache.File, heldOut ...[]cache.File) (digests []string) {
	seen := map[string]bool{}
	for _, group := range heldOut {
		for _, file := range group {
			seen[file.Digest] = true
		}
	}
	for _, file := range files {
		if !file.Skipped && !seen[file.Digest] {
			digests, seen[file.Digest] = append(digests, file.Digest), true
		}
	}
	return digests
}

// warnOfPretrained says so if snapshots that were made apart have seen images that this run holds out.
func (t *training) warnOfPretrained(heldOut ...[]cache.File) {
	digests, err := t.dir.PretrainingDigests()
	if err != nil {
		slog.Warn("cannot tell whether held-out images were pretrained on", "cause", err)
	}
	pretrained := make([]cache.File, len(digests))
	for i, digest := range digests {
		pretrained[i].Digest = digest
	}
	if seen := len(digests) - len(distinct(pretrained, heldOut...)); seen > 0 {
		slog.Warn("the snapshots were pretrained on validation or test images, which may flatter the figures; pretrain with --data leaves them out", "images", seen)
	}
}

func digestsOf(files []cache.File) []string {
	digests := make([]string, len(files))
	for i, file := range files {
		digests[i] = file.Digest
	}
	return digests
}

// dropSkipped takes the unreadable images out of set. It returns the digests of the rest, and where those were.
func dropSkipped(set *dataset.Set, files []cache.File) (digests []string, places []int) {
	var kept []dataset.Sample
	for i, file := range files {
		if file.Skipped {
			places = append(places, i)
		} else {
			kept, digests = append(kept, set.Samples[i]), append(digests, file.Digest)
		}
	}
	set.Samples = kept
	return digests, places
}
