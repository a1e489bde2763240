package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gomlx/compute"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/pretrain"
	"github.com/currimae/currimae/training/run"
	"github.com/currimae/currimae/training/trainer"
)

// training is a run in progress.
type training struct {
	Streams
	dir             run.Dir
	record          run.Record
	plan            method.Plan
	backend         compute.Backend
	cache           string
	checkpointEvery time.Duration
	plain           bool
	// load turns sources into the rest.
	sources         sources
	images          images
	signature       network.Signature
	pretrainingTask bundle.Task
}

func newTraining(o Options, dir string, record run.Record) (*training, error) {
	record.FinetunePrecision = cmp.Or(o.Precision, record.FinetunePrecision, models.FP32)
	record.Devices = []string{cmp.Or(o.Device, models.DeviceCPU)}
	backend, err := models.Open(o.Device, record.FinetunePrecision)
	return &training{
		Streams: o.Streams, dir: run.Dir(dir), record: record, plan: record.Recipe.Plan(), backend: backend,
		cache: o.Cache, plain: o.Plain, checkpointEvery: cmp.Or(o.CheckpointEvery, DefaultCheckpointEvery),
	}, err
}

func (t *training) snapshots() run.Dir { return cmp.Or(run.Dir(t.record.From), t.dir) }

func (t *training) pretrain(ctx context.Context) error {
	if t.plan.Import != nil {
		return t.importSnapshots()
	}
	var names []string
	for stage := range t.plan.Stages {
		names = append(names, method.SnapshotName(stage))
	}
	var stages []pretrain.Stage
	return t.runPhase(run.Pretraining, names, func(i int, resume trainer.Resume) (err error) {
		if stages == nil {
			in := pretrain.Input{Backend: t.backend, Seed: t.record.PretrainSeed, Images: t.images.pretraining, Task: t.pretrainingTask}
			if stages, err = t.plan.Pretrain(ctx, in); err != nil {
				return err
			}
		}
		stages[i].Seed, stages[i].Resume, stages[i].Progress = t.record.PretrainSeed, resume, t.Progress
		defer func() { stages[i].Resume = trainer.Resume{} }()
		return t.pretrainStage(ctx, i, stages[i])
	})
}

func (t *training) pretrainStage(ctx context.Context, i int, stage pretrain.Stage) (err error) {
	var from trainer.State
	if i == 0 {
		from = stage.Start()
	} else if from, err = t.dir.State(i - 1); err != nil {
		return err
	}
	end, err := stage.Run(ctx, t.backend, from)
	if err != nil {
		return err
	}
	if stage.Sheet != nil {
		sheet, err := stage.Sheet(end.Weights)
		if err == nil {
			err = t.dir.SaveSheet(i, sheet)
		}
		if err != nil {
			return err
		}
	}
	return t.dir.SaveSnapshot(i, end)
}

// importSnapshots stores none unless all fit, so that a faulty file can be replaced.
func (t *training) importSnapshots() error {
	snapshots := map[int]weights.Set{}
	for stage := range t.plan.Stages {
		if t.dir.HasSnapshot(stage) {
			continue
		}
		snapshot, err := t.plan.Import(stage)
		if err != nil {
			return err
		}
		snapshots[stage] = snapshot
	}
	for stage, snapshot := range snapshots {
		if err := t.dir.ImportSnapshot(stage, snapshot); err != nil {
			return err
		}
	}
	return nil
}

func (t *training) job() finetune.Job {
	return finetune.Job{
		Settings: t.record.Recipe.Finetune, Custom: t.plan.Finetune, Backend: t.backend, Seed: t.record.FinetuneSeed, Progress: t.Progress,
		Network: t.plan.Classifier(t.signature), Train: t.images.train, Validation: t.images.validation,
	}
}

func (t *training) finetune(ctx context.Context) error {
	names := t.record.Recipe.Networks()
	return t.runPhase(run.Finetuning, names, func(i int, resume trainer.Resume) error {
		end, err := t.trainNetwork(ctx, i, resume)
		if err != nil {
			return err
		}
		return t.dir.SaveNetwork(names[i], end)
	})
}

func (t *training) trainNetwork(ctx context.Context, i int, resume trainer.Resume) (trainer.Checkpoint, error) {
	if i == len(t.plan.Networks) {
		return t.distil(ctx, resume)
	}
	encoder, err := t.encoder(t.plan.Networks[i].Stages)
	if err != nil {
		return trainer.Checkpoint{}, err
	}
	return t.job().Run(ctx, t.plan.Networks[i].Name, encoder, resume)
}

// encoder returns the mean of the encoders in the snapshots of some stages, or nil for none.
func (t *training) encoder(stages []int) (weights.Set, error) {
	if len(stages) == 0 {
		return nil, nil
	}
	var members []weights.Set
	for _, stage := range stages {
		snapshot, err := t.snapshots().Snapshot(stage)
		if err != nil {
			return nil, err
		}
		encoder := weights.Set{}
		for _, spec := range t.plan.Encoder {
			if tensor, has := snapshot[spec.Name]; has {
				encoder[spec.Name] = tensor
			}
		}
		if err := encoder.Check(t.plan.Encoder); err != nil {
			return nil, fmt.Errorf("%s of %s: %w", method.SnapshotName(stage), t.snapshots(), err)
		}
		members = append(members, encoder)
	}
	return weights.Soup(members)
}
