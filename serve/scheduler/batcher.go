package scheduler

import (
	"context"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// Batcher makes one run at a time on the whole device. Images that queued for the same network during one run
// share the next; it never waits for a batch to fill.
type Batcher struct {
	observe func(batch int)

	lock    sync.Mutex
	waiting []*task
	working bool

	images []float32 // the batch, which only work touches
}

type task struct {
	ctx     context.Context
	network *Network
	image   []float32
	done    chan struct{}
	run     Run
	err     error
}

// NewBatcher returns a Batcher that calls observe before every run.
func NewBatcher(observe func(batch int)) *Batcher { return &Batcher{observe: observe} }

// Run implements Scheduler.
func (b *Batcher) Run(ctx context.Context, networks []*Network, image []float32, _ int) ([]Run, error) {
	tasks := make([]*task, len(networks))
	for index, network := range networks {
		tasks[index] = &task{ctx: ctx, network: network, image: image, done: make(chan struct{})}
	}
	b.submit(tasks)
	defer context.AfterFunc(ctx, b.dropAbandoned)()
	runs := make([]Run, len(tasks))
	var err error
	for index, task := range tasks {
		<-task.done
		runs[index] = task.run
		if err == nil {
			err = task.err
		}
	}
	return runs, err
}

func (b *Batcher) submit(tasks []*task) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.waiting = append(b.waiting, tasks...)
	if !b.working {
		b.working = true
		go b.work()
	}
}

func (b *Batcher) dropAbandoned() {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.waiting = slices.DeleteFunc(b.waiting, func(task *task) bool {
		if task.err = task.ctx.Err(); task.err != nil {
			close(task.done)
			return true
		}
		return false
	})
}

func (b *Batcher) work() {
	for batch := b.next(); batch != nil; batch = b.next() {
		b.runBatch(batch)
	}
}

// next takes the oldest task and others for its network, or ends the work.
func (b *Batcher) next() []*task {
	b.dropAbandoned()
	b.lock.Lock()
	defer b.lock.Unlock()
	if len(b.waiting) == 0 {
		b.working = false
		return nil
	}
	network := b.waiting[0].network
	var batch []*task
	for _, task := range b.waiting {
		if task.network == network && len(batch) < network.MaxBatch {
			batch = append(batch, task)
		}
	}
	// Only powers of two were warmed up, and a GPU stalls on a size that it has not seen.
	batch = batch[:1<<(bits.Len(uint(len(batch)))-1)]
	b.waiting = slices.DeleteFunc(b.waiting, func(task *task) bool { return slices.Contains(batch, task) })
	return batch
}

func (b *Batcher) runBatch(batch []*task) {
	// The run is cut short only when all its callers have gone.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var gone atomic.Int64
	b.images = b.images[:0]
	for _, task := range batch {
		b.images = append(b.images, task.image...)
		defer context.AfterFunc(task.ctx, func() {
			if gone.Add(1) == int64(len(batch)) {
				cancel()
			}
		})()
	}
	run, err := timedRun(ctx, batch[0].network.Wide, b.images, len(batch), b.observe)
	for row, task := range batch {
		task.run = Run{Outputs: run.Row(row, len(batch)), Start: run.Start, End: run.End}
		task.err = err
		close(task.done)
	}
}
