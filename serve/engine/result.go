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
