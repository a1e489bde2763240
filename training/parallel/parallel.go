// Package parallel does numbered pieces of work side by side.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Work does piece i. Its context ends when another piece fails.
type Work func(ctx context.Context, i int) error

// Each does the pieces below count on every core.
func Each(ctx context.Context, count int, work Work) error {
	return On(ctx, runtime.GOMAXPROCS(0), count, work)
}

// On hands the pieces out in order to some workers. It stops at the first error, or with that of ctx.
func On(ctx context.Context, workers, count int, work Work) error {
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			for i := int(taken.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				if err := work(ctx, i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
