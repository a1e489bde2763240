package engine

import (
	"context"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/currimae/currimae/serve/scheduler"
)

// Result is one model's scores for one frame.
type Result struct {
	Model *Model
	Frame int
	// Box is the part of the image that the model saw.
	Box image.Rectangle
	// Scores are probabilities in the order of the bundle's classes.
	Scores []float32
	// Members holds the scores of each of Model.Members.
	Members [][]float32
	Timing  Timing
}

// Timing divides a frame's time in the engine. Models that were asked together share it.
type Timing struct {
	// Queue is the wait for memory, for a decoder and for the first network.
	Queue, Decode, Inference time.Duration
}

// scoreFrame decodes a frame once, runs each network that the models need once, and fills a result for each model.
func (e *Engine) scoreFrame(ctx context.Context, models []*Model, from source, frame int, results []Result) error {
	start := time.Now()
	e.images.Add(1)
	defer e.images.Add(-1)

	size := models[0].Bundle.Preprocess.Size
	inputBytes := 4 * int64(size*size)
	if err := e.budget.Decodes.Wait(ctx, inputBytes+from.decodeBytes); err != nil {
		return err
	}
	defer e.budget.Decodes.Release(inputBytes)
	buffer := e.inputs.Get().(*[]float32)
	defer e.inputs.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], size*size)[:size*size]

	var box image.Rectangle
	var timing Timing
	err := e.onDecoder(ctx, func() (err error) {
		decodeStart := time.Now()
		box, err = from.input(ctx, frame, *buffer)
		timing.Decode = time.Since(decodeStart)
		return err
	})
	e.budget.Decodes.Release(from.decodeBytes)
	if err != nil {
		return err
	}

	scores, inference, err := e.infer(ctx, networksOf(models), *buffer)
	if err != nil {
		return err
	}
	timing.Inference = inference
	timing.Queue = time.Since(start) - timing.Decode - timing.Inference
	for index, model := range models {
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

// infer returns each network's checked scores, and the time from the first run's start to the last one's end.
func (e *Engine) infer(ctx context.Context, networks []*network, input []float32) (map[*network][]float32, time.Duration, error) {
	runnable := make([]*scheduler.Network, len(networks))
	for index, network := range networks {
		runnable[index] = &network.Network
	}
	runs, err := e.scheduler.Run(ctx, runnable, input, int(e.images.Load()))
	if err != nil {
		return nil, 0, err
	}
	scores := make(map[*network][]float32, len(networks))
	for index, network := range networks {
		if err := network.check(runs[index].Scores); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", network.file, err)
		}
		scores[network] = runs[index].Scores
	}
	first := slices.MinFunc(runs, func(a, b scheduler.Run) int { return a.Start.Compare(b.Start) })
	last := slices.MaxFunc(runs, func(a, b scheduler.Run) int { return a.End.Compare(b.End) })
	return scores, last.End.Sub(first.Start), nil
}

// combine returns the mean of the model's networks and, for an ensemble, each one's scores.
func (m *Model) combine(scores map[*network][]float32) (mean []float32, members [][]float32) {
	mean = make([]float32, len(m.Bundle.Classes))
	for class := range mean {
		var sum float64
		for _, network := range m.networks {
			sum += float64(scores[network][class])
		}
		mean[class] = float32(sum / float64(len(m.networks)))
	}
	for index := range m.Members {
		members = append(members, scores[m.networks[index]])
	}
	return mean, members
}
