package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"image"
	"math"
	"slices"
	"time"

	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/serve/scheduler"
)

// Result is one model's scores for one frame, or for one hip.
type Result struct {
	Model *Model
	Frame int
	// Hip is empty unless the bundle needs landmarks.
	Hip landmarks.Side
	// Box is the part that the model saw of the display image, which has that Size.
	Box  image.Rectangle
	Size image.Point
	// Scores are in the order of the bundle's classes. They are nil for a declined frame or hip of a file whose
	// others were scored.
	Scores []float32
	// Members holds the scores of each of Model.Members.
	Members [][]float32
	// Declined is why the frame does not suit the model. Only under Request.AcceptAll does it come with scores.
	Declined error
	// Picture is the whole frame, shrunk.
	Picture *image.Gray
	// Attention is a square grid over Box, row by row, or nil if the model has none.
	Attention []float32
	// InputDigest tells what the model saw, however the file was encoded.
	InputDigest [sha256.Size]byte
	Timing      Timing
}

// Timing divides a frame's time in the engine. Models that were asked together share it.
type Timing struct {
	// Queue is the wait for memory, for a decoder and for the first network.
	Queue, Decode, Inference time.Duration
}

type outputsByNetwork map[*network]onnxrt.Outputs

// infer returns each network's checked outputs, and the time from the first run's start to the last one's end.
func (e *Engine) infer(ctx context.Context, models []*Model, input []float32) (outputsByNetwork, time.Duration, error) {
	networks := networksOf(models)
	runnable := make([]*scheduler.Network, len(networks))
	for index, network := range networks {
		runnable[index] = &network.Network
	}
	runs, err := models[0].device.Run(ctx, runnable, input, int(e.images.Load()))
	if err != nil {
		return nil, 0, err
	}
	outputs := make(outputsByNetwork, len(networks))
	for index, network := range networks {
		if err := network.check(runs[index].Scores); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", network.file, err)
		}
		outputs[network] = runs[index].Outputs
	}
	first := slices.MinFunc(runs, func(a, b scheduler.Run) int { return a.Start.Compare(b.Start) })
	last := slices.MaxFunc(runs, func(a, b scheduler.Run) int { return a.End.Compare(b.End) })
	return outputs, last.End.Sub(first.Start), nil
}

// combine takes the mean of the model's networks and, for an ensemble, each one's scores.
func (r *Result) combine(outputs outputsByNetwork, withAttention bool) {
	var scores, attention [][]float32
	for _, network := range r.Model.networks {
		scores, attention = append(scores, outputs[network].Scores), append(attention, outputs[network].Attention)
	}
	r.Scores = mean(scores)
	if len(r.Model.Members) > 0 {
		r.Members = scores
	}
	if withAttention {
		r.Attention = mean(attention)
	}
	if r.Hip == landmarks.Left && r.Attention != nil { // the model saw it mirrored
		for row := range slices.Chunk(r.Attention, int(math.Sqrt(float64(len(r.Attention))))) {
			slices.Reverse(row)
		}
	}
}

// mean is nil unless the rows are of one length, and not empty.
func mean(rows [][]float32) (means []float32) {
	if slices.ContainsFunc(rows, func(row []float32) bool { return len(row) != len(rows[0]) }) {
		return nil
	}
	for column := range rows[0] {
		var sum float64
		for _, row := range rows {
			sum += float64(row[column])
		}
		means = append(means, float32(sum/float64(len(rows))))
	}
	return means
}
