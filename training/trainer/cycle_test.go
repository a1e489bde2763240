package trainer

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAShuffleTakesEachNumberOnceAndFavoursNoPlace(t *testing.T) {
	for _, length := range []int{1, 2, 10, 256, 257, 70001} {
		order, seen := newShuffle(length, Random(1, length)), make([]bool, length)
		for place := range length {
			seen[order.at(place)] = true
		}
		require.NotContains(t, seen, false)
	}
	// Chi-squared for the first two of 12 numbers has 131 degrees of freedom, and passes 190 once in 1,700 times.
	const draws, pairs = 13200, 12 * 11
	counts, rng, chiSquared := map[[2]int]float64{}, Random(2), 0.0
	for range draws {
		order := newShuffle(12, rng)
		counts[[2]int{order.at(0), order.at(1)}]++
	}
	for _, count := range counts {
		chiSquared += (count - draws/pairs) * (count - draws/pairs) / (draws / pairs)
	}
	require.Len(t, counts, pairs)
	require.Less(t, chiSquared, 190.0)
}

// tenImages trains a mean finder on numbers that depend on the images and on their draws.
func tenImages() Cycle {
	return Cycle{
		Settings: Settings{Batch: 4, MicroBatch: 3, BaseRate: 0.9}, Name: "job", Progress: io.Discard,
		Images: 10, Passes: 3, PerEpoch: 10,
		Inputs: func(examples []Example) ([]any, error) {
			var values []float32
			for _, example := range examples {
				values = append(values, float32(example.Index)+example.RNG.Float32())
			}
			return []any{values}, nil
		},
	}
}

func TestEachEpochShowsEveryImageInANewOrder(t *testing.T) {
	var seen []int
	for step := range 6 {
		for _, example := range tenImages().examples(step) {
			seen = append(seen, example.Index)
		}
	}
	require.ElementsMatch(t, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, seen[:10])
	require.ElementsMatch(t, seen[:10], seen[10:])
	require.NotEqual(t, seen[:10], seen[10:])
}

func TestFitValidatesAfterEachEpochAndShowsProgress(t *testing.T) {
	for dropPartial, steps := range map[bool]int{false: 3, true: 2} {
		var ended []int
		var bar bytes.Buffer
		trainer, c := newMeanFinder(t, State{}), tenImages()
		c.DropPartialBatch, c.KeepBest, c.Progress = dropPartial, true, &bar
		c.Validate = func(context.Context) (float64, error) { ended = append(ended, trainer.steps); return 0, nil }
		end, err := trainer.Fit(t.Context(), c)
		require.NoError(t, err)
		require.Equal(t, []int{steps, 2 * steps, 3 * steps}, ended)
		require.Regexp(t, `job epoch 3/3 loss \d.*images/s`, bar.String())
		var loss float64
		for _, point := range end.History.Curve[2*steps:] {
			loss += point.Loss / float64(steps)
		}
		require.InDelta(t, loss, end.History.Loss, 1e-9)
		require.Positive(t, end.History.PeakBytes)
		require.InEpsilon(t, end.History.Seconds/3, end.History.SecondsPerEpoch, 1e-9)
	}
}

func TestACycleStoppedAfterEveryStepEndsLikeAnUnbrokenOne(t *testing.T) {
	fit := func(ctx context.Context, resume Resume) (Checkpoint, error) {
		trainer, c := newMeanFinder(t, resume.State(State{})), tenImages()
		c.Resume, c.KeepBest = resume, true
		c.Validate = func(ctx context.Context) (float64, error) { return []float64{5, 4, 6}[trainer.steps/3-1], ctx.Err() }
		end, err := trainer.Fit(ctx, c)
		end.History.Seconds, end.History.InputSeconds, end.History.SecondsPerEpoch, end.History.PeakBytes = 0, 0, 0, 0
		return end, err
	}
	want, err := fit(t.Context(), Resume{})
	require.NoError(t, err)
	require.Equal(t, 2, want.History.BestEpoch)
	require.NotEqual(t, want.Weights, want.Best)

	var latest *Checkpoint
	for stops := 0; ; stops++ {
		ctx, interrupt := context.WithCancel(t.Context())
		got, err := fit(ctx, Resume{From: latest, Save: func(c Checkpoint) error {
			c.History.Curve = slices.Clone(c.History.Curve)
			latest = &c
			interrupt()
			return nil
		}})
		interrupt()
		if !errors.Is(err, context.Canceled) {
			require.NoError(t, err)
			require.Equal(t, want, got)
			require.Equal(t, 8+2, stops, "after each step and each validation but the last")
			return
		}
	}
}

func TestLostInputSavesAndAFailedSaveStops(t *testing.T) {
	lost, full := errors.New("lost"), errors.New("full")
	for saveErr, want := range map[error]error{nil: lost, full: full} {
		c, saved := tenImages(), 0
		whole := c.Inputs
		c.Inputs = func(examples []Example) ([]any, error) {
			if len(examples) == 2 { // the third step
				return nil, lost
			}
			return whole(examples)
		}
		c.Resume = Resume{Every: 1 << 62, Save: func(c Checkpoint) error { saved = c.Steps; return saveErr }}
		_, err := newMeanFinder(t, State{}).Fit(t.Context(), c)
		require.ErrorIs(t, err, want)
		require.Equal(t, 2, saved)
	}
}
