package scheduler

import (
	"context"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// Cores gives a lone image every core, and each run one core under load. A run gains less than it takes from
// each further thread, so threads pay only where they would otherwise be idle.
type Cores struct {
	count   int
	free    *semaphore.Weighted
	observe func(batch int)
}

// NewCores schedules count cores, and calls observe before every run.
func NewCores(count int, observe func(batch int)) *Cores {
	return &Cores{count: count, free: semaphore.NewWeighted(int64(count)), observe: observe}
}

// Run implements Scheduler.
func (c *Cores) Run(ctx context.Context, networks []*Network, image []float32, load int) ([]Run, error) {
	runs := make([]Run, len(networks))
	// Those that can take all cores go in turn after the others, as far as that pays.
	var inTurn []int
	group, groupCtx := errgroup.WithContext(ctx)
	for index, network := range networks {
		if network.Wide != nil && len(inTurn) < c.inTurn(len(networks), load) {
			inTurn = append(inTurn, index)
			continue
		}
		group.Go(func() (err error) {
			runs[index], err = c.run(groupCtx, network.Narrow, 1, image)
			return err
		})
	}
	err := group.Wait()
	for _, index := range inTurn {
		if err == nil {
			runs[index], err = c.run(ctx, networks[index].Wide, c.count, image)
		}
	}
	return runs, err
}

// inTurn is how many of an image's networks would leave cores idle if each took one.
func (c *Cores) inTurn(networks, load int) int {
	// With few images on many cores, taking turns on all of them still ends sooner than one core each.
	if load > max(1, min(c.count/4, 4)) {
		return 0
	}
	return networks % c.count
}

func (c *Cores) run(ctx context.Context, session Session, cores int, image []float32) (Run, error) {
	if err := c.free.Acquire(ctx, int64(cores)); err != nil {
		return Run{}, err
	}
	defer c.free.Release(int64(cores))
	return timedRun(ctx, session, image, 1, c.observe)
}
