package engine

import (
	"context"
	"sync"
	"time"
)

const (
	// quietTime covers a client's pause between an answer and its next request.
	quietTime = 100 * time.Millisecond
	// trickle is how often a backlog gets an image in among direct requests that never pause.
	trickle = time.Second
)

// precedence holds background work back while direct requests are being served.
type precedence struct {
	lock       sync.Mutex
	direct     int
	lastDirect time.Time
	lastTurn   time.Time
}

// serve marks a direct request until done is called.
func (p *precedence) serve() (done func()) {
	count := func(change int) {
		p.lock.Lock()
		defer p.lock.Unlock()
		p.direct, p.lastDirect = p.direct+change, time.Now()
	}
	count(1)
	return func() { count(-1) }
}

// await returns when one background image may start.
func (p *precedence) await(ctx context.Context) error {
	for !p.takeTurn() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(quietTime / 2):
		}
	}
	return nil
}

func (p *precedence) takeTurn() bool {
	p.lock.Lock()
	defer p.lock.Unlock()
	if busy := p.direct > 0 || time.Since(p.lastDirect) < quietTime; busy && time.Since(p.lastTurn) < trickle {
		return false
	}
	p.lastTurn = time.Now()
	return true
}
