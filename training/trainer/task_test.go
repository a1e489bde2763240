package trainer

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/weights"
)

func TestTermsAndStatisticsAreMeansOverTheWholeBatch(t *testing.T) {
	objective := Objective{
		Specs: []weights.Spec{{Name: "w", Shape: []int{1}}}, Statistics: []weights.Spec{{Name: "running", Shape: []int{1}, Fill: weights.Ones}},
		Frozen: weights.Set{"ten": {Shape: []int{1}, Data: []float32{10}}}, Terms: []string{"mean", "tenfold"},
		Loss: func(p models.Params, inputs []*graph.Node) Outcome {
			mean := graph.ReduceAllMean(inputs[0])
			return Outcome{
				Loss:       graph.ReduceAllMean(graph.Square(graph.Sub(inputs[0], p("w")))),
				Terms:      []*graph.Node{mean, graph.ReduceAllMean(graph.Mul(inputs[0], p("ten")))},
				Statistics: map[string]*graph.Node{"running": graph.Reshape(mean, 1)},
			}
		},
	}
	optimiser := AdamW{Betas: [2]float64{0.9, 0.99}, Rule: func(string, []int) Rule { return Rule{RateScale: 1} }}
	for _, lanes := range []int{1, 2, 3} {
		trainer, err := New(models.CPU(), objective, State{Weights: weights.Init(objective.Stored(), nil)}, optimiser, lanes)
		require.NoError(t, err)
		for range 2 {
			_, err = trainer.Step(t.Context(), []MicroBatch{{2, []any{[]float32{1, 2}}}, {1, []any{[]float32{4}}}, {1, []any{[]float32{13}}}}, 0.1)
			require.NoError(t, err)
		}
		require.InDeltaSlice(t, []float64{5, 50}, trainer.terms, 1e-5)
		state, err := trainer.State()
		require.NoError(t, err)
		require.Equal(t, []string{"running", "w"}, state.Weights.Names())
		require.InDelta(t, 0.9*(0.9+0.5)+0.5, state.Weights["running"].Data[0], 1e-6)
		trainer.Close()
	}
}

func TestARuleMayKeepAnEarlierEpochOfItsWindowAcrossStops(t *testing.T) {
	after := map[int]weights.Set{}
	var latest *Checkpoint
	for {
		ctx, interrupt := context.WithCancel(t.Context())
		c := tenImages()
		c.Resume = Resume{From: latest, Save: func(c Checkpoint) error {
			c.History.Curve = slices.Clone(c.History.Curve)
			latest = &c
			interrupt()
			return nil
		}}
		trainer := newMeanFinder(t, c.Resume.State(State{}))
		c.Passes, c.KeepBest = 5, true
		c.Keeping = Keeping{Window: 3, Choose: func(costs []float64) int { return []int{0, 0, 0, 1, 1}[len(costs)-1] }}
		c.Validate = func(context.Context) (float64, error) {
			state, err := trainer.State()
			after[state.Steps/3] = state.Weights
			return 0, err
		}
		end, err := trainer.Fit(ctx, c)
		if interrupt(); !errors.Is(err, context.Canceled) {
			require.NoError(t, err)
			require.Equal(t, after[2], end.Best)
			require.Equal(t, map[int]weights.Set{4: after[4], 5: after[5]}, end.Recent)
			return
		}
	}
}

func TestCyclesMayShareAnArcOfTheRate(t *testing.T) {
	c := tenImages()
	c.Before, c.After = 4, 7
	end, err := newMeanFinder(t, State{}).Fit(t.Context(), c)
	require.NoError(t, err)
	require.Len(t, end.History.Curve, c.Steps())
	for step, point := range end.History.Curve {
		require.Equal(t, c.Rate(4+step, 20), point.Rate)
	}
}
