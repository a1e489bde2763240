package trainer

import (
	"context"
	"slices"
	"time"
)

// Time takes a cycle's first steps, and returns how long each took. It makes their inputs off the clock.
func (t *Trainer) Time(ctx context.Context, c Cycle, steps int) (times []time.Duration, err error) {
	for step := range steps {
		var batch []MicroBatch
		for examples := range slices.Chunk(c.examples(step), c.MicroBatchOn(t.onGPU)) {
			inputs, err := c.Inputs(examples)
			if err != nil {
				return nil, err
			}
			batch = append(batch, MicroBatch{Images: len(examples), Inputs: inputs})
		}
		began := time.Now()
		if _, err := t.Step(ctx, batch, c.Rate(step, c.steps())); err != nil {
			return nil, err
		}
		times = append(times, time.Since(began))
	}
	return times, nil
}
