package engine

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// source is a file or a tensor, opened.
type source struct {
	frames int
	// decodeBytes is the memory that one call of input needs.
	decodeBytes int64
	input       func(ctx context.Context, frame int, dst []float32) (box image.Rectangle, err error)
}

// job is a source that holds the memory to be scored. It keeps it between frames, as a deflated file stays
// inflated.
type job struct {
	engine *Engine
	models []*Model
	source source
	// lanes is how many frames are in memory at once.
	lanes    int
	reserved int64
	// waited is the time that opening the source and getting its memory took.
	waited time.Duration
}

// begin opens a source and waits for its memory, which run gives back.
func (e *Engine) begin(ctx context.Context, models []*Model, open func() (source, error)) (*job, error) {
	start := time.Now()
	j := &job{engine: e, models: models}
	if err := e.onDecoder(ctx, func() (err error) { j.source, err = open(); return err }); err != nil {
		return nil, err
	}
	laneBytes := j.source.decodeBytes + 4*int64(j.pixels())
	// A volume leaves half of the memory to other requests if it can.
	j.lanes = max(1, min(j.source.frames, e.width, int(e.budget.Decodes.Size()/2/laneBytes)))
	j.reserved = int64(j.lanes) * laneBytes
	if err := e.budget.Decodes.Wait(ctx, j.reserved); err != nil {
		return nil, err
	}
	j.waited = time.Since(start)
	return j, nil
}

func (j *job) pixels() int {
	size := j.models[0].Bundle.Preprocess.Size
	return size * size
}

// run returns the results of every frame, or the first fault.
func (j *job) run(ctx context.Context) ([]Result, error) {
	results := make([]Result, j.source.frames*len(j.models))
	frames, framesCtx := errgroup.WithContext(ctx)
	frames.SetLimit(j.lanes)
	for frame := 0; frame < j.source.frames && framesCtx.Err() == nil; frame++ {
		frames.Go(func() error { return j.scoreFrame(framesCtx, frame, results[frame*len(j.models):]) })
	}
	err := cmp.Or(frames.Wait(), ctx.Err())
	j.source = source{} // garbage before its memory is handed on
	j.engine.budget.Decodes.Release(j.reserved)
	if err != nil {
		return nil, err
	}
	return results, nil
}

// scoreFrame decodes a frame once, runs each network that the models need once, and fills a result for each model.
func (j *job) scoreFrame(ctx context.Context, frame int, results []Result) error {
	start, e := time.Now(), j.engine
	e.images.Add(1)
	defer e.images.Add(-1)
	input := e.inputs.Get().(*[]float32)
	defer e.inputs.Put(input)
	*input = slices.Grow((*input)[:0], j.pixels())[:j.pixels()]

	var box image.Rectangle
	var timing Timing
	err := e.onDecoder(ctx, func() (err error) {
		decodeStart := time.Now()
		box, err = j.source.input(ctx, frame, *input)
		timing.Decode = time.Since(decodeStart)
		return err
	})
	if err != nil {
		return err
	}
	scores, inference, err := e.infer(ctx, networksOf(j.models), *input)
	if err != nil {
		return err
	}
	timing.Inference = inference
	timing.Queue = j.waited + time.Since(start) - timing.Decode - timing.Inference
	for index, model := range j.models {
		results[index] = Result{Model: model, Frame: frame, Box: box, Timing: timing}
		results[index].Scores, results[index].Members = model.combine(scores)
	}
	return nil
}

// onDecoder runs work on a file's bytes, at most one for each core. A panic there fails that file alone.
func (e *Engine) onDecoder(ctx context.Context, work func() error) (err error) {
	if err := e.decoders.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.decoders.Release(1)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("decoding panicked: %v", cause)
		}
	}()
	return work()
}
