package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gomlx/compute"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/pretrain"
	"github.com/currimae/currimae/training/run"
	"github.com/currimae/currimae/training/trainer"
)

// training is a run in progress.
type training struct {
	Streams
	dir             run.Dir
	record          run.Record
	backend         compute.Backend
	cache           string
	checkpointEvery time.Duration
	// load turns sources into images, task and classes.
	sources sources
	images  images
	task    bundle.Task
	classes int
}

func newTraining(o Options, dir string, record run.Record) (*training, error) {
	record.FinetunePrecision = cmp.Or(o.Precision, record.FinetunePrecision, models.FP32)
	record.Devices = []string{cmp.Or(o.Device, models.DeviceCPU)}
	backend, err := models.Open(o.Device, record.FinetunePrecision)
	return &training{
		Streams: o.Streams, dir: run.Dir(dir), record: record, backend: backend,
		cache: o.Cache, checkpointEvery: cmp.Or(o.CheckpointEvery, DefaultCheckpointEvery),
	}, err
}

// networkNames lists the snapshots, in the order of their stages, and then their soup.
func networkNames() (names []string) {
	for stage := range pretrain.Stages {
		names = append(names, run.SnapshotName(stage))
	}
	return append(names, export.Soup)
}

func (t *training) snapshots() run.Dir { return cmp.Or(run.Dir(t.record.From), t.dir) }

func (t *training) pretrain(ctx context.Context) error {
	r := t.record.Recipe
	job := pretrain.Job{
		Settings: r.Pretrain, Backend: t.backend, Encoder: r.Encoder(), Seed: t.record.PretrainSeed,
		Images: t.images.pretraining, Progress: t.Progress,
	}
	return t.runPhase(run.Pretraining, networkNames()[:pretrain.Stages], func(stage int, resume trainer.Resume) (err error) {
		from := job.Start()
		if stage > 0 {
			if from, err = t.dir.State(stage - 1); err != nil {
				return err
			}
		}
		end, err := job.Stage(ctx, stage, from, resume)
		if err != nil {
			return err
		}
		sheet, err := job.Sheet(stage, end.Weights)
		if err != nil {
			return err
		}
		return t.dir.SaveSnapshot(stage, end, sheet)
	})
}

func (t *training) finetune(ctx context.Context) error {
	r, names := t.record.Recipe, networkNames()
	job := finetune.Job{
		Settings: r.Finetune, Backend: t.backend, Seed: t.record.FinetuneSeed, Progress: t.Progress,
		Network: vit.Classifier{Encoder: r.Encoder(), Pooling: r.Finetune.Pooling, Task: t.task, Classes: t.classes},
		Train:   t.images.train, Validation: t.images.validation,
	}
	return t.runPhase(run.Finetuning, names, func(i int, resume trainer.Resume) error {
		encoder, err := t.encoder(names[i])
		if err != nil {
			return err
		}
		end, err := job.Run(ctx, names[i], encoder, resume)
		if err != nil {
			return err
		}
		return t.dir.SaveNetwork(names[i], end)
	})
}

// encoder returns the pretrained weights that the named network starts from: one snapshot, or the mean of all.
func (t *training) encoder(name string) (weights.Set, error) {
	r := t.record.Recipe
	var members []weights.Set
	for stage := range pretrain.Stages {
		if name != export.Soup && name != run.SnapshotName(stage) {
			continue
		}
		snapshot, err := t.snapshots().Snapshot(stage)
		if err != nil {
			return nil, err
		}
		if err := snapshot.Check(r.Pretrain.Network(r.Encoder()).Specs()); err != nil {
			return nil, fmt.Errorf("%s of %s: %w", run.SnapshotName(stage), t.snapshots(), err)
		}
		members = append(members, snapshot)
	}
	return weights.Soup(members)
}

func (t *training) export(ctx context.Context) error {
	if t.dir.IsExported() {
		if exported, err := bundle.Open(t.dir.Bundle()); err == nil {
			return report(t.Results, t.dir.Bundle(), exported.Manifest)
		}
	}
	if err := Export(ctx, ExportOptions{Run: string(t.dir), Out: t.dir.Bundle(), Streams: t.Streams}); err != nil {
		return err
	}
	return t.dir.MarkExported()
}
