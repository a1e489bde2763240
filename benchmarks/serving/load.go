package serving

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/serve/engine"
)

// call scores the request with a given number. It returns engine.ErrOverloaded if that was refused.
type call func(ctx context.Context, request int) error

// Figures are what one kind of load gave.
type Figures struct {
	Scored  int `json:"scored"`
	Refused int `json:"refused"`
	// The latencies are those of the scored requests.
	P50        float64 `json:"p50_ms"`
	P95        float64 `json:"p95_ms"`
	P99        float64 `json:"p99_ms"`
	Throughput float64 `json:"files_per_second"`
}

// tally collects outcomes from many goroutines.
type tally struct {
	lock      sync.Mutex
	latencies []time.Duration
	refused   int
}

// add passes on any error but a refusal.
func (t *tally) add(since time.Time, err error) error {
	latency := time.Since(since)
	t.lock.Lock()
	defer t.lock.Unlock()
	switch {
	case errors.Is(err, engine.ErrOverloaded):
		t.refused++
	case err != nil:
		return err
	default:
		t.latencies = append(t.latencies, latency)
	}
	return nil
}

func (t *tally) figures(elapsed time.Duration) Figures {
	figures := Figures{Scored: len(t.latencies), Refused: t.refused, Throughput: float64(len(t.latencies)) / elapsed.Seconds()}
	if figures.Scored > 0 {
		slices.Sort(t.latencies)
		nearestRank := func(share float64) float64 {
			return t.latencies[int(math.Ceil(share*float64(figures.Scored)))-1].Seconds() * 1000
		}
		figures.P50, figures.P95, figures.P99 = nearestRank(0.5), nearestRank(0.95), nearestRank(0.99)
	}
	return figures
}

// closedLoop has each client send its next request when the last is answered. It stops after a whole
// number of rounds over the files, so that every model is timed on the same mix.
func closedLoop(ctx context.Context, score call, files, clients int, duration time.Duration) (Figures, error) {
	var outcomes tally
	var next, end atomic.Int64
	end.Store(math.MaxInt64)
	start := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for range clients {
		group.Go(func() error {
			for request := next.Add(1) - 1; request < end.Load(); request = next.Add(1) - 1 {
				sent := time.Now()
				if err := outcomes.add(sent, score(ctx, int(request))); err != nil {
					return err
				}
				if time.Since(start) >= duration {
					end.CompareAndSwap(math.MaxInt64, int64(wholeRounds(int(next.Load()), files)))
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return outcomes.figures(time.Since(start)), err
}

// fixedRate sends requests on schedule whether or not earlier ones are answered. A latency counts from when
// the request was due, so that a stall is not hidden by the requests that it delayed.
func fixedRate(parent context.Context, score call, files int, rate float64, duration time.Duration) (Figures, error) {
	var outcomes tally
	start := time.Now()
	group, ctx := errgroup.WithContext(parent)
	requests := wholeRounds(int(math.Ceil(rate*duration.Seconds())), files)
	dueAfter := func(request int) time.Duration { return time.Duration(float64(request) / rate * float64(time.Second)) }
	for request := 0; request < requests && ctx.Err() == nil; request++ {
		due := start.Add(dueAfter(request))
		select {
		case <-time.After(time.Until(due)):
			group.Go(func() error { return outcomes.add(due, score(ctx, request)) })
		case <-ctx.Done():
		}
	}
	if err := group.Wait(); err != nil {
		return Figures{}, err
	}
	return outcomes.figures(max(time.Since(start), dueAfter(requests))), parent.Err()
}

func wholeRounds(requests, files int) int { return (requests + files - 1) / files * files }
