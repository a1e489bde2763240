package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/pretrain"
	"github.com/currimae/currimae/training/run"
)

// training is a run in progress.
type training struct {
	Streams
	dir       run.Dir
	record    run.Record
	split     *dataset.Split
	unlabeled []string
	digests   []string
	// pending names the networks that were not fine-tuned at the start, and job fine-tunes them.
	pending []string
	job     finetune.Job
}

// networkNames lists the snapshots, in the order of their stages, and then their soup.
func networkNames() (names []string) {
	for stage := range pretrain.Stages {
		names = append(names, run.SnapshotName(stage))
	}
	return append(names, export.Soup)
}

func (t *training) snapshots() run.Dir { return cmp.Or(run.Dir(t.record.From), t.dir) }

func (t *training) pretrain(ctx context.Context) (err error) {
	if err := t.dir.SavePretrainingDigests(t.digests); err != nil {
		return err
	}
	first := 0
	for first < pretrain.Stages && t.dir.HasSnapshot(first) {
		first++
	}
	if first == pretrain.Stages {
		slog.Info("pretraining is finished already")
		return nil
	}
	r := t.record.Recipe
	job := pretrain.Job{
		Settings: r.Pretrain, Backend: models.CPU(), Encoder: r.Encoder(), Seed: t.record.PretrainSeed, Progress: t.Progress,
	}
	if job.Images, err = dataset.Decode(ctx, t.unlabeled, pretrain.View(job.Encoder), t.Progress); err != nil {
		return err
	}
	state := job.Start()
	if first > 0 {
		slog.Info("resuming pretraining", "after", run.SnapshotName(first-1))
		if state, err = t.dir.State(first - 1); err != nil {
			return err
		}
	}
	for stage := first; stage < pretrain.Stages; stage++ {
		var loss float64
		if state, loss, err = job.Stage(ctx, stage, state); err != nil {
			return fmt.Errorf("pretraining stage %d: %w", stage+1, err)
		}
		if err := t.dir.SaveState(stage, state); err != nil {
			return err
		}
		slog.Info("pretrained", "model", run.SnapshotName(stage), "loss", fmt.Sprintf("%.4f", loss))
	}
	return nil
}

func (t *training) prepareFinetuning(ctx context.Context) (err error) {
	if t.pending = slices.DeleteFunc(networkNames(), t.dir.HasNetwork); len(t.pending) == 0 {
		slog.Info("fine-tuning is finished already")
		return nil
	}
	r, train := t.record.Recipe, t.split.Train
	t.job = finetune.Job{
		Settings: r.Finetune, Backend: models.CPU(), Seed: t.record.FinetuneSeed, Progress: t.Progress,
		Network: vit.Classifier{Encoder: r.Encoder(), Pooling: r.Finetune.Pooling, Task: train.Task, Classes: len(train.Classes)},
	}
	if t.job.Train, err = decodeLabelled(ctx, train, finetune.View(r.Encoder()), t.Progress); err != nil {
		return err
	}
	t.job.Validation, err = decodeLabelled(ctx, t.split.Validation, dataset.AsServed(r.Preprocess), t.Progress)
	return err
}

func (t *training) finetune(ctx context.Context) error {
	for _, name := range t.pending {
		encoder, err := t.encoder(name)
		if err != nil {
			return err
		}
		result, err := t.job.Run(ctx, name, encoder)
		if err != nil {
			return fmt.Errorf("fine-tuning %s: %w", name, err)
		}
		if err := t.dir.SaveNetwork(name, result); err != nil {
			return err
		}
		slog.Info("fine-tuned", "model", name, "epoch_kept", result.Epoch)
	}
	return nil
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
