// Package training times the steps that train takes, on drawn images.
package training

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/pretrain"
	"github.com/currimae/currimae/training/recipe"
	"github.com/currimae/currimae/training/trainer"
)

const (
	// warmUp steps build the graphs and touch the memory.
	warmUp  = 2
	classes = 6
	// mostImages and mostSteps are far above what a timing needs.
	mostImages = 4096
	mostSteps  = 10000
)

// Job times the first and the last stage of a recipe's pretraining, and its fine-tuning.
type Job struct {
	Recipe            string
	Set               []string
	Device, Precision string
	Batch, Steps      int
	Results           io.Writer
}

// drawn is a labelled set that repeats a few pictures.
type drawn struct {
	pictures []*image.Gray
	count    int
}

func (d drawn) Len() int                         { return d.count }
func (d drawn) Image(i int) (*image.Gray, error) { return d.pictures[i%len(d.pictures)], nil }

func (d drawn) Labels(i int) []bool {
	labels := make([]bool, classes)
	labels[i%classes] = true
	return labels
}

// Run prints a line of images a second for each phase, from its median step.
func Run(ctx context.Context, j Job) error {
	if j.Batch < 1 || j.Batch > mostImages || j.Steps < 1 || j.Steps > mostSteps {
		return fmt.Errorf("--batch must be from 1 to %d, and --steps from 1 to %d", mostImages, mostSteps)
	}
	backend, err := models.Open(j.Device, j.Precision)
	if err != nil {
		return err
	}
	r, err := recipe.Load(j.Recipe)
	if err != nil {
		return err
	}
	r.Pretrain.Batch, r.Finetune.Batch = j.Batch, j.Batch
	if r, err = r.With(j.Set); err != nil {
		return err
	}
	if r.Pretrain.Batch != j.Batch || r.Finetune.Batch != j.Batch {
		return errors.New("set the batch with --batch")
	}
	r.Pretrain.MaxImages, r.Finetune.MaxImages = 0, 0
	images := drawn{phantom.Series(r.Preprocess.Size, 8), j.Batch * (warmUp + j.Steps)}

	pretraining := pretrain.Job{Settings: r.Pretrain, Backend: backend, Encoder: r.Encoder(), Images: images}
	for _, stage := range []int{0, pretrain.Stages - 1} {
		t, cycle, err := pretraining.Prepare(stage, pretraining.Start(), trainer.Resume{})
		if err != nil {
			return err
		}
		if err := j.report(ctx, fmt.Sprint("pretrain-", r.Pretrain.Masking[stage]), t, cycle); err != nil {
			return err
		}
	}
	network := vit.Classifier{Encoder: r.Encoder(), Pooling: r.Finetune.Pooling, Task: bundle.MultiLabel, Classes: classes}
	t, cycle, err := finetune.Job{Settings: r.Finetune, Backend: backend, Network: network, Train: images}.Prepare("bench", nil, trainer.Resume{})
	if err != nil {
		return err
	}
	return j.report(ctx, "finetune", t, cycle)
}

func (j Job) report(ctx context.Context, name string, t *trainer.Trainer, cycle trainer.Cycle) error {
	defer t.Close()
	times, err := t.Time(ctx, cycle, warmUp+j.Steps)
	if err != nil {
		return err
	}
	times = slices.Sorted(slices.Values(times[warmUp:]))
	median := (times[(len(times)-1)/2] + times[len(times)/2]) / 2
	_, err = fmt.Fprintf(j.Results, "%s %.1f\n", name, float64(j.Batch)/median.Seconds())
	return err
}
