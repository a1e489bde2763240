// Package worker runs jobs in child processes, so that a crash or a hang in C costs one job only.
// A child is the program's own executable, which ServeIfChild diverts before main starts.
package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

// The ways in which a job can cost its worker.
var (
	ErrDied    = errors.New("the worker process died")
	ErrTimeout = errors.New("the worker process ran out of time")
)

// retireAbove is the memory of a job after which its worker is ended, to give that memory back.
const retireAbove = 256 << 20

// Limits bounds one job.
type Limits struct {
	Time time.Duration
	// Memory is an estimate, in bytes. The worker may take some times more before it is stopped.
	Memory int64
}

// Handler does a job inside a worker. It must not keep data.
type Handler[Job, Result any] func(job Job, data []byte) Result

// Pool starts workers when they are needed, at most one for each core. Jobs and results travel by gob.
type Pool[Job, Result any] struct {
	name    string
	handler Handler[Job, Result]
	// busy holds a token for each running job.
	busy chan struct{}
	mu   sync.Mutex
	idle []*process
}

// New returns a pool whose name is unique in the program. Call its ServeIfChild from an init function.
func New[Job, Result any](name string, handler Handler[Job, Result]) *Pool[Job, Result] {
	// With a second worker, one slow file cannot hold up all others.
	return &Pool[Job, Result]{name: name, handler: handler, busy: make(chan struct{}, max(2, runtime.GOMAXPROCS(0)))}
}

// request precedes the data of a job on the wire.
type request[Job any] struct {
	Job    Job
	Bytes  int
	Memory int64
}

// Do runs a job on data. Besides ErrDied, ErrTimeout and the error of ctx,
// it fails only if no worker can be started.
func (p *Pool[Job, Result]) Do(ctx context.Context, job Job, data []byte, limits Limits) (result Result, err error) {
	select {
	case p.busy <- struct{}{}:
		defer func() { <-p.busy }()
	case <-ctx.Done():
		return result, ctx.Err()
	}
	header := request[Job]{Job: job, Bytes: len(data), Memory: limits.Memory}
	for ctx.Err() == nil {
		child, fresh := p.takeIdle(), false
		if child == nil {
			if child, err = start(p.name); err != nil {
				return result, fmt.Errorf("starting a worker process: %w", err)
			}
			fresh = true
		}
		limited, cancel := context.WithTimeout(ctx, limits.Time)
		disarm := context.AfterFunc(limited, child.kill)
		accepted, err := child.exchange(header, data, &result)
		killed := !disarm()
		cancel()
		if err == nil && !killed && limits.Memory <= retireAbove {
			p.putIdle(child)
			return result, nil
		}
		status := child.stop()
		switch {
		case err == nil:
			return result, nil
		case ctx.Err() != nil:
		case killed:
			return result, fmt.Errorf("%w (%v)", ErrTimeout, limits.Time)
		case accepted:
			return result, fmt.Errorf("%w (%v)", ErrDied, status)
		case fresh:
			return result, fmt.Errorf("a new worker process took no job (%v)", status)
		}
		// This worker had died while idle, which is no fault of the job.
	}
	return result, ctx.Err()
}

func (p *Pool[Job, Result]) takeIdle() (child *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		child, p.idle = p.idle[last], p.idle[:last]
	}
	return child
}

func (p *Pool[Job, Result]) putIdle(child *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, child)
}
