package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/recipe"
	"github.com/currimae/currimae/training/run"
)

// recipe is the named one, or else fallback, after the settings.
func (o Options) recipe(fallback *recipe.Recipe) (r recipe.Recipe, err error) {
	if o.Recipe == "" && fallback != nil {
		r = *fallback
	} else if r, err = recipe.Load(o.Recipe); err != nil {
		return recipe.Recipe{}, err
	}
	if r, err = r.With(append(recipe.From(o.Init), o.Set...)); err != nil {
		return recipe.Recipe{}, err
	}
	if idle := r.Idle(o.Set); len(idle) > 0 {
		slog.Warn("settings have no effect with this method and model", "method", r.Method, "settings", idle)
	}
	return r, nil
}

func planPretraining(ctx context.Context, o Options) (*training, error) {
	r, err := o.recipe(nil)
	if err != nil {
		return nil, err
	}
	seed := *cmp.Or(o.Seed, new(uint64))
	t, err := newTraining(o, o.Out, run.Record{
		Recipe: r, PretrainSeed: seed, FinetuneSeed: seed, PretrainPrecision: cmp.Or(o.Precision, models.FP32),
	})
	if err != nil {
		return nil, err
	}
	if t.plan.Pretrain != nil && r.NeedsUnlabeled && len(o.Unlabeled) == 0 {
		return nil, fmt.Errorf("the recipe %s pretrains on other images than it fine-tunes on: name them with --unlabeled", o.Recipe)
	}
	if t.record.Init, err = fileDigests(r.Init); err != nil {
		return nil, err
	}
	if o.Data != "" {
		if err := t.openData(ctx, o.Data); err != nil {
			return nil, err
		}
	}
	switch {
	case t.plan.Supervised:
		t.sources.pretraining, err = listSupervised(ctx, o.Unlabeled, t.sources.split, r.Preprocess)
	case t.plan.Pretrain != nil:
		t.sources.pretraining, err = listPretraining(o.Unlabeled, t.sources.split)
	case len(o.Unlabeled) > 0:
		slog.Warn("--unlabeled is not read, as the method does not pretrain", "method", r.Method)
	}
	return t, err
}

func planFinetuning(ctx context.Context, from run.Dir, o Options) (*training, error) {
	record, err := from.Record()
	if err != nil {
		return nil, err
	}
	pretrained := record.Recipe
	if record.Recipe, err = o.recipe(&pretrained); err != nil {
		return nil, err
	}
	if r := &record.Recipe; o.Recipe != "" && run.OtherPretraining(pretrained, *r) != nil {
		// A recipe that is named gives its fine-tuning to a run that was pretrained under another.
		r.Method, r.Methods, r.Init, r.Pretrain = pretrained.Method, pretrained.Methods, pretrained.Init, pretrained.Pretrain
	}
	if err := run.OtherPretraining(pretrained, record.Recipe); err != nil {
		return nil, fmt.Errorf("the settings must stay as %s was pretrained, but %w", from, err)
	}
	record.FinetuneSeed = *cmp.Or(o.Seed, &record.FinetuneSeed)
	t, err := newTraining(o, cmp.Or(o.Out, string(from)), record)
	if err != nil {
		return nil, err
	}
	t.sources.finetunes = true
	if record.From == "" && absolute(string(t.dir)) != absolute(string(from)) {
		t.record.From = absolute(string(from))
	}
	for stage := range t.plan.Stages {
		if !t.snapshots().HasSnapshot(stage) {
			return nil, fmt.Errorf("%s has no %s yet: run pretrain to the end", t.snapshots(), method.SnapshotName(stage))
		}
	}
	if o.Data == "" && record.Data == "" {
		return nil, errors.New("the run has no labelled images: name them with --data")
	}
	return t, t.openData(ctx, cmp.Or(o.Data, record.Data))
}

// fileDigests gives the SHA-256 of whole files of any size, in hexadecimal.
func fileDigests(paths []string) (digests []string, err error) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		digests = append(digests, fmt.Sprintf("%x", sha256.Sum256(data)))
	}
	return digests, nil
}

func (t *training) openData(ctx context.Context, path string) (err error) {
	if t.sources.split, err = openSplit(ctx, path, t.record.Recipe); err != nil {
		return err
	}
	if source := t.sources.split.Train.Source; strings.HasPrefix(absolute(string(t.dir)), source+string(filepath.Separator)) {
		return fmt.Errorf("--out must not lie in %s, where it would be read as a class", source)
	}
	t.record.Data = absolute(path)
	return nil
}
