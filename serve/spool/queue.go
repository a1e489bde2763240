package spool

import (
	"context"
	"sync"
	"time"
)

// queue hands out work oldest first, and what has failed before only when nothing else waits, so that one
// bad item holds up no other.
type queue[T any] struct {
	lock         sync.Mutex
	fresh, again []T
	// againFrom is when what has failed may be handed out.
	againFrom time.Time
	closed    bool
	// changed is closed, and replaced, whenever a taker should look again.
	changed chan struct{}
}

func newQueue[T any]() *queue[T] { return &queue[T]{changed: make(chan struct{})} }

func (q *queue[T]) update(change func()) {
	q.lock.Lock()
	defer q.lock.Unlock()
	change()
	close(q.changed)
	q.changed = make(chan struct{})
}

func (q *queue[T]) add(item T) { q.update(func() { q.fresh = append(q.fresh, item) }) }
func (q *queue[T]) close()     { q.update(func() { q.closed = true }) }

// retry holds back all that has failed for pause, and nothing that is fresh. It never prolongs a pause, or a stream
// of fresh failures would keep the others from their turn.
func (q *queue[T]) retry(item T, pause time.Duration) {
	q.update(func() {
		if q.again = append(q.again, item); !time.Now().Before(q.againFrom) {
			q.againFrom = time.Now().Add(pause)
			time.AfterFunc(pause, func() { q.update(func() {}) })
		}
	})
}

// take waits for an item. There is none once ctx ends, or the queue is closed and has none to hand out now.
func (q *queue[T]) take(ctx context.Context) (item T, ok bool) {
	for ctx.Err() == nil {
		item, ok, changed := q.poll()
		if changed == nil {
			return item, ok
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return item, false
}

// poll returns an item, or else a channel to wait on if one may still come.
func (q *queue[T]) poll() (item T, ok bool, changed <-chan struct{}) {
	q.lock.Lock()
	defer q.lock.Unlock()
	switch {
	case len(q.fresh) > 0:
		item, q.fresh = q.fresh[0], q.fresh[1:]
	case len(q.again) > 0 && !time.Now().Before(q.againFrom):
		item, q.again = q.again[0], q.again[1:]
	case q.closed:
		return item, false, nil
	default:
		return item, false, q.changed
	}
	return item, true, nil
}
