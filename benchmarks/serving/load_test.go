package serving

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/engine"
)

// oneAtATime takes 10 ms of synctest's clock for each request, in turn.
func oneAtATime() call {
	turn := make(chan struct{}, 1)
	return func(context.Context, int) error {
		turn <- struct{}{}
		time.Sleep(10 * time.Millisecond)
		<-turn
		return nil
	}
}

func TestAClosedLoopEndsOnAWholeRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		figures, err := closedLoop(t.Context(), oneAtATime(), 7, 4, time.Second)
		require.NoError(t, err)
		require.Equal(t, Figures{Scored: 105, P50: 40, P95: 40, P99: 40, Throughput: 100}, figures)
	})
}

func TestAFixedRateShowsTheQueueThatItBuilds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		figures, err := fixedRate(t.Context(), oneAtATime(), 1, 200, time.Second/2)
		require.NoError(t, err)
		// Request n is due at 5n ms and answered at 10(n+1) ms.
		require.Equal(t, 100, figures.Scored)
		require.InDeltaSlice(t, []float64{255, 480, 500, 100}, []float64{figures.P50, figures.P95, figures.P99, figures.Throughput}, 1e-3)
	})
}

func TestRefusalsAreCountedAndFaultsStopTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		outcomes := []error{nil, engine.ErrOverloaded}
		score := func(_ context.Context, request int) error { calls.Add(1); return outcomes[request%2] }
		figures, err := fixedRate(t.Context(), score, 2, 10, time.Second)
		require.NoError(t, err)
		require.Equal(t, []int{5, 5}, []int{figures.Scored, figures.Refused})

		outcomes[1] = errors.New("truncated")
		_, err = fixedRate(t.Context(), score, 2, 10, time.Second)
		require.EqualError(t, err, "truncated")
		require.EqualValues(t, 12, calls.Load())
	})
}
