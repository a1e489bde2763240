package trainer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/training/progress"
)

// Random returns the random stream that belongs to a seed and a purpose. Since every draw comes from such a
// stream, a stage gives the same result whether or not the stages before it ran in the same process.
func Random(seed uint64, purpose ...any) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln([]byte(fmt.Sprintln(seed)), purpose...))))
}

// Example is one use of an image, with its own random stream for augmentation and masks.
type Example struct {
	Index int
	RNG   *rand.Rand
}

// Cycle is a run of epochs under one arc of the learning rate.
type Cycle struct {
	Settings
	Name string
	Seed uint64
	// Each of the Passes epochs shuffles all Images and takes the first PerEpoch.
	Images, Passes, PerEpoch int
	DropPartialBatch         bool
	// Inputs makes the inputs of the loss for a micro-batch.
	Inputs func(examples []Example) []any
	// AfterEpoch, if set, runs between epochs and after the last.
	AfterEpoch func(epoch int) error
	Progress   io.Writer
}

// Fit runs a cycle and returns the mean loss of its last epoch.
func (t *Trainer) Fit(ctx context.Context, c Cycle) (float64, error) {
	c.Batch = min(c.Batch, c.PerEpoch)
	if c.DropPartialBatch {
		c.PerEpoch -= c.PerEpoch % c.Batch
	}
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan []MicroBatch, 1)
	group.Go(func() error { return c.prepare(ctx, batches) })
	var loss float64
	group.Go(func() (err error) {
		loss, err = t.consume(ctx, c, batches)
		return err
	})
	return loss, group.Wait()
}

// prepare augments ahead of the steps.
func (c Cycle) prepare(ctx context.Context, batches chan<- []MicroBatch) error {
	defer close(batches)
	for epoch := range c.Passes {
		rng := Random(c.Seed, c.Name, epoch)
		for indices := range slices.Chunk(rng.Perm(c.Images)[:c.PerEpoch], c.Batch) {
			var batch []MicroBatch
			for part := range slices.Chunk(indices, c.MicroBatch) {
				examples := make([]Example, len(part))
				for i, index := range part {
					examples[i] = Example{Index: index, RNG: rand.New(rand.NewPCG(rng.Uint64(), rng.Uint64()))}
				}
				batch = append(batch, MicroBatch{Images: len(part), Inputs: c.Inputs(examples)})
			}
			select {
			case batches <- batch:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

func (t *Trainer) consume(ctx context.Context, c Cycle, batches <-chan []MicroBatch) (float64, error) {
	bar := progress.New(c.Progress, c.Name, c.Passes*c.PerEpoch)
	defer progress.End(bar)
	stepsPerEpoch := (c.PerEpoch + c.Batch - 1) / c.Batch
	step, lossSum := 0, 0.0
	for batch := range batches {
		epoch, place := step/stepsPerEpoch, step%stepsPerEpoch
		loss, err := t.Step(ctx, batch, c.Rate(step, c.Passes*stepsPerEpoch))
		if err != nil {
			return 0, err
		}
		step++
		if place == 0 {
			lossSum = 0
		}
		lossSum += loss
		bar.Describe(fmt.Sprintf("%s epoch %d/%d loss %.4f", c.Name, epoch+1, c.Passes, lossSum/float64(place+1)))
		_ = bar.Add(min(c.Batch, c.PerEpoch-place*c.Batch))
		if place == stepsPerEpoch-1 && c.AfterEpoch != nil {
			if err := c.AfterEpoch(epoch); err != nil {
				return 0, err
			}
		}
	}
	return lossSum / float64(stepsPerEpoch), nil
}
