package export

import (
	"context"
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/currimae/currimae/models/bundle"
)

const (
	// movedShare is the share of an input's pixels that a reduced decoding rounds to the next grey level.
	movedShare = 0.18
	// A network bears that if nearly all its scores stay within steadyDifference, and all within maxRoundingEffect.
	steadyDifference  = 0.002
	maxRoundingEffect = 0.005
	// roundingImages bounds the time of the trial.
	roundingImages = 200
)

// bearsRounding reports whether a network keeps its scores when its inputs are rounded as by a reduced decoding.
func (r Request) bearsRounding(ctx context.Context, name string, file []byte, scores []float32) (bool, error) {
	rng := rand.New(rand.NewPCG(1, 1))
	moved, err := spreadImages(r.Images, roundingImages)
	if err != nil {
		return false, err
	}
	for place, img := range moved {
		twin := &image.Gray{Pix: slices.Clone(img.Pix), Stride: img.Stride, Rect: img.Rect}
		for i, level := range twin.Pix {
			if rng.Float64() < movedShare {
				twin.Pix[i] = uint8(min(max(int(level)+2*rng.IntN(2)-1, 0), 255))
			}
		}
		moved[place] = twin
	}
	after, err := onnxScores(ctx, file, moved, name+" rounding", r.Progress)
	if err != nil {
		return false, err
	}
	steady, largest := 0.0, 0.0
	for i, before := range slices.Concat(Spread(slices.Collect(slices.Chunk(scores, len(r.Classes))), roundingImages)...) {
		effect := math.Abs(float64(after[i] - before))
		if largest = max(largest, effect); effect <= steadyDifference {
			steady++
		}
	}
	return steady >= bundle.MinCloseShare*float64(len(after)) && largest <= maxRoundingEffect, nil
}
