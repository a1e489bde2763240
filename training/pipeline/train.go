// Package pipeline strings the stages together into what the train, pretrain, finetune and export commands do.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/training/run"
)

// DefaultCheckpointEvery is the most work that a kill loses, unless Options say otherwise.
const DefaultCheckpointEvery = 5 * time.Minute

// Options say what to train.
type Options struct {
	Data      string
	Unlabeled []string
	// Recipe is a built-in name or a file, and Set changes single settings of it.
	Recipe string
	Set    []string
	// Init names files of weights to fine-tune, in place of the recipe's pretraining.
	Init []string
	// Seed is nil to keep that of the snapshots, or for 0.
	Seed *uint64
	Out  string
	// Device and Precision are as for models.Open. With no Precision, fine-tuning keeps that of the run.
	Device, Precision string
	// Cache is the folder of decoded images, or empty for the user's.
	Cache string
	// Plain is as for export.
	Plain bool
	// CheckpointEvery is the time between checkpoints, or 0 for DefaultCheckpointEvery.
	CheckpointEvery time.Duration
	Streams
}

// Streams are where results and progress bars go.
type Streams struct {
	Results, Progress io.Writer
}

// Train does every stage that the run has not finished, up to its bundle.
func Train(ctx context.Context, o Options) error {
	if o.Data == "" {
		return errors.New("--data must name the labelled images")
	}
	t, err := planPretraining(ctx, o)
	if err != nil {
		return err
	}
	t.sources.finetunes = true
	return t.do(ctx, t.pretrain, t.finetune, t.export)
}

// Pretrain does the stages up to the snapshots.
func Pretrain(ctx context.Context, o Options) error {
	t, err := planPretraining(ctx, o)
	if err != nil {
		return err
	}
	return t.do(ctx, t.pretrain)
}

// Finetune does the stages from the snapshots of the run from up to a bundle.
// Options that are not given are those of that run.
func Finetune(ctx context.Context, from string, o Options) error {
	t, err := planFinetuning(ctx, run.Dir(from), o)
	if err != nil {
		return err
	}
	return t.do(ctx, t.finetune, t.export)
}

// do loads the images and runs steps while it holds the run's folder.
func (t *training) do(ctx context.Context, steps ...func(context.Context) error) error {
	defer t.backend.Finalize() // each run of a study opens its own, and nothing else frees its part of a GPU
	// Export needs the runtime, and the end of a run is too late to miss it.
	if _, err := onnxrt.Version(); err != nil {
		return err
	}
	if t.dir == "" {
		return errors.New("--out must name the run's folder")
	}
	release, err := t.dir.Begin(t.record, t.sources.finetunes)
	if err != nil {
		return err
	}
	err = t.load(ctx)
	defer t.images.close()
	for i := 0; i < len(steps) && err == nil; i++ {
		err = steps[i](ctx)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted, with the work so far saved: run the same command to go on")
	}
	return cmp.Or(err, release())
}

// absolute fails only without a working directory, where the path as given is all there is.
func absolute(path string) string {
	whole, _ := filepath.Abs(path)
	return cmp.Or(whole, path)
}
