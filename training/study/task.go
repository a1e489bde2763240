package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/batch"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/evaluate"
	"github.com/currimae/currimae/training/pipeline"
	"github.com/currimae/currimae/training/recipe"
	"github.com/currimae/currimae/training/run"
)

// task is one variant under one seed.
type task struct {
	// Options are those of its run.
	pipeline.Options
	variant string
	recipe  recipe.Recipe
	// pretraining is the run that holds its snapshots, which other tasks may share. It is empty where none are trained.
	pretraining string
	// testData is the test split's fingerprint, or empty where the data has not been read.
	testData string
}

func newTask(study pipeline.Options, v variant, seed uint64) (t task, err error) {
	t = task{Options: study, variant: v.Name}
	t.Recipe, t.Set = cmp.Or(v.Recipe, study.Recipe, recipe.Default), slices.Concat(study.Set, recipe.From(v.Init), v.Set)
	t.Seed, t.Out = &seed, filepath.Join(study.Out, "runs", fmt.Sprintf("%s-seed-%d", v.Name, seed))
	t.Precision, t.Plain, t.Results = cmp.Or(study.Precision, models.FP32), true, io.Discard
	if t.recipe, err = recipe.Load(t.Recipe); err != nil {
		return task{}, err
	}
	draft, err := t.recipe.Apply(t.Set)
	if err != nil {
		return task{}, err
	}
	// A study's settings may be for the method of other variants.
	own := slices.DeleteFunc(slices.Clone(study.Set), func(setting string) bool { return !draft.Reads(setting) })
	t.Set = append(own, t.Set[len(study.Set):]...)
	if t.recipe, err = t.recipe.With(t.Set); err != nil {
		return task{}, err
	}
	if t.recipe.Plan().Pretrain != nil {
		t.pretraining = filepath.Join(study.Out, "pretraining", fmt.Sprintf("%s-%s-seed-%d", t.recipe.Method, run.PretrainingKey(t.recipe), seed))
	} else {
		t.Unlabeled = nil
	}
	record, err := run.Dir(t.Out).Record()
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	} else if err != nil {
		return task{}, err
	}
	if err := record.OtherTraining(t.recipe, t.Precision); err != nil {
		return task{}, fmt.Errorf("cannot go on with %s, as %w: restore that, remove that run, or choose another --out", t.Out, err)
	}
	return t, nil
}

// run also goes through a finished task, since only that shows whether its data is still the same.
func (t task) run(ctx context.Context) error {
	if err := t.train(ctx); err != nil {
		return err
	}
	exported, err := bundle.Open(run.Dir(t.Out).Bundle())
	if err != nil {
		return err
	}
	if before, err := t.readResult(); err != nil || before != nil {
		return err
	}
	if err := evaluate.Run(ctx, evaluate.Job{
		Engine: engine.Config{Bundles: []engine.Source{{Dir: run.Dir(t.Out).Bundle()}}, Memory: batch.DefaultMemory, SecondCopy: evaluate.DefaultSecondCopy},
		Data:   t.Data, Split: dataset.Test, Out: t.evaluation(), Results: io.Discard, Progress: t.Progress,
	}); err != nil {
		return err
	}
	return t.writeResult(exported)
}

func (t task) evaluation() string { return filepath.Join(t.Out, "test") }

// train waits for a task that is doing the same pretraining, and goes on with it if that one has died.
func (t task) train(ctx context.Context) error {
	if t.pretraining == "" {
		return pipeline.Train(ctx, t.Options)
	}
	shared := t.Options
	shared.Out = t.pretraining
	err := locked(ctx, t.pretraining+".lock", "waiting for another task to finish the same pretraining", func() error { return pipeline.Pretrain(ctx, shared) })
	if err != nil {
		return err
	}
	return pipeline.Finetune(ctx, t.pretraining, t.Options)
}
