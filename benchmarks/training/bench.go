// Package training times the steps that train takes, on drawn images.
package training

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/gomlx/compute"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/network"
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
	// batches is the size of the drawn set, which leaves a whole one to a stage that takes a part of it.
	batches = 16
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
	defer backend.Finalize()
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
	r.Pretrain.MaxImages, r.Finetune.MaxImages, r.Finetune.Share = 0, 0, 1
	images := drawn{phantom.Series(r.Preprocess.Size, 8), j.Batch * batches}

	plan := r.Plan()
	if plan.Pretrain != nil {
		stages, err := plan.Pretrain(ctx, pretrain.Input{Backend: backend, Images: images})
		if err != nil {
			return err
		}
		for _, i := range slices.Compact([]int{0, len(stages) - 1}) {
			name := fmt.Sprint("pretrain-stage-", i+1)
			if percent := stages[i].Masking; percent > 0 {
				name = fmt.Sprint("pretrain-", percent)
			}
			if err := j.report(ctx, name, backend, stages[i].Task, stages[i].Start()); err != nil {
				return err
			}
		}
	}
	classifier := plan.Classifier(network.Signature{Input: r.Preprocess, Task: bundle.MultiLabel, Classes: classes})
	job := finetune.Job{Settings: r.Finetune, Custom: plan.Finetune, Network: classifier, Train: images}
	return j.report(ctx, "finetune", backend, job.Task("bench"), job.Start("bench", nil))
}

func (j Job) report(ctx context.Context, name string, backend compute.Backend, task trainer.Task, start trainer.State) error {
	t, err := task.Open(backend, start)
	if err != nil {
		return err
	}
	defer t.Close()
	task.Passes, task.PerEpoch = warmUp+j.Steps, j.Batch
	times, err := t.Time(ctx, task.Cycle, warmUp+j.Steps)
	if err != nil {
		return err
	}
	times = slices.Sorted(slices.Values(times[warmUp:]))
	median := (times[(len(times)-1)/2] + times[len(times)/2]) / 2
	_, err = fmt.Fprintf(j.Results, "%s %.1f\n", name, float64(j.Batch)/median.Seconds())
	return err
}
