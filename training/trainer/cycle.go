package trainer

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/currimae/currimae/training/progress"
)

// Cycle is a run of epochs under one arc of the learning rate.
type Cycle struct {
	Settings
	Name string
	Seed uint64
	// Each of the Passes epochs shuffles all Images and takes the first PerEpoch.
	Images, Passes, PerEpoch int
	DropPartialBatch         bool
	// Before and After are the steps of other cycles that share one arc of the rate with this one.
	Before, After int
	// Inputs makes the inputs of the loss for a micro-batch. Several goroutines call it at once.
	Inputs func(examples []Example) ([]any, error)
	// Validate, if set, returns the cost of the weights as they are. It runs after the last epoch, and with
	// KeepBest after every one.
	Validate func(ctx context.Context) (float64, error)
	KeepBest bool
	Keeping  Keeping
	Resume   Resume
	Progress io.Writer
}

// Steps is the length of the cycle.
func (c Cycle) Steps() int { return c.fitted().steps() }

// fitted has batches that an epoch can fill.
func (c Cycle) fitted() Cycle {
	c.Batch = min(c.Batch, c.PerEpoch)
	if c.DropPartialBatch {
		c.PerEpoch -= c.PerEpoch % c.Batch
	}
	return c
}

func (c Cycle) stepsPerEpoch() int    { return (c.PerEpoch + c.Batch - 1) / c.Batch }
func (c Cycle) steps() int            { return c.Passes * c.stepsPerEpoch() }
func (c Cycle) epochOf(step int) int  { return step / c.stepsPerEpoch() }
func (c Cycle) placeOf(step int) int  { return step % c.stepsPerEpoch() }
func (c Cycle) imagesIn(step int) int { return min(c.Batch, c.PerEpoch-c.placeOf(step)*c.Batch) }

// fitting is a cycle in progress.
type fitting struct {
	Cycle
	trainer *Trainer
	// now lacks the State, which is in the trainer.
	now Checkpoint
}

// Fit runs a cycle, or the rest of it, and returns what it leaves. The trainer must be made from c.Resume.State.
func (t *Trainer) Fit(ctx context.Context, c Cycle) (Checkpoint, error) {
	c = c.fitted()
	c.MicroBatch = c.MicroBatchOn(t.onGPU)
	f := &fitting{Cycle: c, trainer: t}
	if from := c.Resume.From; from != nil {
		f.now = Checkpoint{Best: from.Best, Recent: from.Recent, History: from.History}
		f.Resume.From = nil
	}
	f.now.History.Terms = t.objective.Terms
	debug.FreeOSMemory() // what came before is no part of this cycle's peak
	if err := f.run(ctx); err != nil {
		return Checkpoint{}, err
	}
	return f.checkpoint()
}

func (f *fitting) run(ctx context.Context) error {
	history := &f.now.History
	bar := progress.New(f.Progress, f.Name, (f.Passes-f.epochOf(history.Steps))*f.PerEpoch-f.placeOf(history.Steps)*f.Batch)
	defer progress.End(bar)
	batches := f.startFeed(history.Steps)
	defer batches.stop()
	for saved := time.Now(); history.Epochs < f.Passes; {
		began := time.Now()
		var err error
		if step := history.Steps; history.Epochs < f.epochOf(step) {
			err = f.endEpoch(ctx)
		} else {
			var batch []MicroBatch
			if batch, err = batches.next(f.imagesIn(step)); err != nil {
				return f.saveAndStop(err)
			}
			history.InputSeconds += time.Since(began).Seconds()
			if err = f.step(ctx, batch); err == nil {
				bar.Describe(fmt.Sprintf("%s epoch %d/%d loss %.4f", f.Name, f.epochOf(step)+1, f.Passes, history.Loss))
				_ = bar.Add(f.imagesIn(step))
			}
		}
		if err == nil {
			history.addCost(time.Since(began))
		}
		// A step or a validation that was cut short has changed nothing that a checkpoint holds.
		if ctx.Err() != nil {
			return f.saveAndStop(ctx.Err())
		}
		if err == nil && time.Since(saved) >= f.Resume.Every && history.Steps < f.steps() {
			err = f.save()
			saved = time.Now()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *fitting) step(ctx context.Context, batch []MicroBatch) error {
	rate := f.Rate(f.Before+f.now.History.Steps, f.Before+f.steps()+f.After)
	loss, err := f.trainer.Step(ctx, batch, rate)
	if err == nil {
		f.now.History.addStep(f.Cycle, loss, f.trainer.terms, rate)
	}
	return err
}

func (f *fitting) endEpoch(ctx context.Context) error {
	history := &f.now.History
	if f.Validate != nil && (f.KeepBest || history.Epochs == f.Passes-1) {
		cost, err := f.Validate(ctx)
		if err != nil {
			return err
		}
		latest, err := f.trainer.Read(f.trainer.objective.Stored())
		if err != nil {
			return err
		}
		history.Curve[len(history.Curve)-1].Validation = &cost
		if err := f.keep(latest); err != nil {
			return err
		}
	}
	history.Epochs++
	return nil
}

func (f *fitting) checkpoint() (checkpoint Checkpoint, err error) {
	checkpoint = f.now
	checkpoint.State, err = f.trainer.State()
	return checkpoint, err
}

func (f *fitting) save() error {
	if f.Resume.Save == nil || f.now.History.Steps == 0 {
		return nil
	}
	checkpoint, err := f.checkpoint()
	if err != nil {
		return err
	}
	return f.Resume.Save(checkpoint)
}

func (f *fitting) saveAndStop(cause error) error {
	if err := f.save(); err != nil {
		return err
	}
	return cause
}
