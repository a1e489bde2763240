package spool

import (
	"context"
	"sync"
)

// queue hands out work oldest first, and what has failed before only when nothing else waits, so that one
// bad item holds up no other.
type queue[T any] struct {
	lock         sync.Mutex
	fresh, again []T
	closed       bool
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

func (q *queue[T]) add(item T)   { q.update(func() { q.fresh = append(q.fresh, item) }) }
func (q *queue[T]) retry(item T) { q.update(func() { q.again = append(q.again, item) }) }
func (q *queue[T]) close()       { q.update(func() { q.closed = true }) }

// take waits for an item. There is none once ctx ends, or the queue is closed and empty.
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
	for _, items := range []*[]T{&q.fresh, &q.again} {
		if len(*items) > 0 {
			item, *items = (*items)[0], (*items)[1:]
			return item, true, nil
		}
	}
	if q.closed {
		return item, false, nil
	}
	return item, false, q.changed
}
