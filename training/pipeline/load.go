package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/currimae/currimae/training/cache"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/metrics"
)

// sources are the lists of files that a run reads. They grow with the data, so a run drops them before it trains.
type sources struct {
	// split is nil for a run with no labels, and pretraining empty for one that does not pretrain.
	split       *dataset.Split
	pretraining pool
	finetunes   bool
}

// images are what a run trains on. Those that it has no use for are nil.
type images struct {
	pretraining, train, validation *cache.Set
	// unlabeled is the student's.
	unlabeled *cache.Set
}

func (i images) close() {
	for _, set := range []*cache.Set{i.pretraining, i.train, i.validation, i.unlabeled} {
		if set != nil {
			set.Close()
		}
	}
}

// load brings the sources into the cache, stores the record of them in the run, and maps them.
func (t *training) load(ctx context.Context) error {
	from, input := t.sources, t.record.Recipe.Preprocess
	t.sources = sources{}
	store, err := cache.New(t.cache, t.Progress)
	if err != nil {
		return err
	}
	unlabeled := &cache.Group{Name: "pretraining", Paths: from.pretraining.paths, Landmarks: input.NeedsLandmarks()}
	if len(unlabeled.Paths) > 0 {
		unlabeled.Views = []dataset.View{t.plan.View}
	}
	listed := cmp.Or(from.split, &dataset.Split{})
	labelled, ownTest := partsOf(listed, input), &cache.Group{Name: "test", Paths: listed.OwnTest, Optional: true}
	if from.finetunes {
		labelled.train.group.Views = []dataset.View{t.plan.Finetune.ViewFor(input)}
		labelled.validation.group.Views = []dataset.View{dataset.AsServed(input)}
	}
	files, err := store.Add(ctx, append(labelled.groups(), ownTest, unlabeled)...)
	if err != nil {
		return err
	}

	held := heldOut{validation: files[labelled.validation.group], test: slices.Concat(files[labelled.test.group], files[ownTest])}
	pretraining := from.pretraining.choose(t.plan.View, files[unlabeled], held.validation, held.test)
	if count := len(pretraining.digests); count > 0 {
		validation, test := held.among(digestsOf(files[unlabeled]))
		slog.Info("chose the pretraining images", "images", count, "validation_left_out", validation, "test_left_out", test,
			"repeated_or_unreadable", len(unlabeled.Paths)-count-validation-test)
		t.record.PretrainData, t.record.PretrainLabels = dataset.Fingerprint(pretraining.digests), pretraining.labelling()
		t.pretrainingTask = from.pretraining.task
	} else if len(unlabeled.Paths) > 0 {
		return errNothingToPretrain
	}
	if split := from.split; split != nil {
		t.record.FinetuneData, t.record.FinetuneSkips = labelled.settle(files)
		if len(split.Train.Samples) == 0 || !metrics.Rankable(split.Validation.Labels()) {
			return fmt.Errorf("too few images of %s are readable to train and to rank models", split.Train.Source)
		}
		labelled.warnOfCopies()
		t.signature = signatureOf(input, split.Train)
	}
	if err := t.dir.Store(t.record, from.split, from.finetunes); err != nil {
		return err
	}

	if len(pretraining.digests) > 0 {
		if err := t.dir.SavePretrainingDigests(pretraining.digests); err != nil {
			return err
		}
		t.images.pretraining, err = store.Open(t.plan.View, pretraining.keys, pretraining.labels)
	} else {
		t.warnOfPretrained(held)
	}
	if err != nil || !from.finetunes {
		return err
	}
	if t.images.train, err = labelled.train.open(store); err != nil {
		return err
	}
	if t.images.validation, err = labelled.validation.open(store); err != nil {
		return err
	}
	t.images.unlabeled, err = t.openUnlabeled(store, labelled.train.files, held)
	return err
}

// warnOfPretrained says so if snapshots that were made apart have seen images that this run holds out.
func (t *training) warnOfPretrained(held heldOut) {
	digests, err := t.dir.PretrainingDigests()
	if err != nil {
		slog.Warn("cannot tell whether held-out images were pretrained on", "cause", err)
	}
	if validation, test := held.among(digests); validation+test > 0 {
		slog.Warn("the snapshots were pretrained on validation or test images, which may flatter the figures; pretrain with --data leaves them out",
			"validation", validation, "test", test)
	}
}
