// Package memory bounds what uploads and decodes may hold at once.
package memory

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// MiB is the unit in which users give sizes.
const MiB = 1 << 20

// collectFrom is the size from which a reservation is handed on only once its garbage is gone.
// Left to the collector, a few dead images of that size would double the process.
const collectFrom = 64 * MiB

var (
	// ErrExhausted means that others hold the memory now.
	ErrExhausted = errors.New("the memory for uploads is full")
	// ErrNeverFits means that the budget is too small for this one thing.
	ErrNeverFits = errors.New("too large for the memory budget")
)

// LimitHeap keeps the Go heap of the whole process, garbage included, near a budget of that many bytes.
// A lower GOMEMLIMIT stays in force.
func LimitHeap(bytes int64) {
	const runtimeAndConnections = 64 * MiB
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), bytes+runtimeAndConnections))
}

// Budget is split evenly between files and decodes. A file stays in memory while it waits to be decoded,
// so files that could take all of it would wait for ever.
type Budget struct {
	Files, Decodes *Share
}

// NewBudget divides a number of bytes.
func NewBudget(bytes int64) Budget {
	return Budget{Files: newShare(bytes / 2), Decodes: newShare(bytes / 2)}
}

// InUse is how many bytes are reserved now.
func (b Budget) InUse() int64 { return b.Files.inUse.Load() + b.Decodes.inUse.Load() }

// Share is one half of a Budget.
type Share struct {
	size  int64
	free  *semaphore.Weighted
	inUse atomic.Int64
}

func newShare(size int64) *Share {
	return &Share{size: size, free: semaphore.NewWeighted(size)}
}

// Wait reserves bytes, after those who came first.
func (s *Share) Wait(ctx context.Context, bytes int64) error {
	if err := s.Fits(bytes); err != nil {
		return err
	}
	if err := s.free.Acquire(ctx, bytes); err != nil {
		return err
	}
	s.inUse.Add(bytes)
	return nil
}

// Take reserves bytes now or fails.
func (s *Share) Take(bytes int64) error {
	if err := s.Fits(bytes); err != nil {
		return err
	}
	if !s.free.TryAcquire(bytes) {
		return ErrExhausted
	}
	s.inUse.Add(bytes)
	return nil
}

// Release gives back bytes whose memory is no longer referenced.
func (s *Share) Release(bytes int64) {
	if bytes >= collectFrom {
		debug.FreeOSMemory()
	}
	s.inUse.Add(-bytes)
	s.free.Release(bytes)
}

// Fits returns ErrNeverFits for more bytes than the whole share.
func (s *Share) Fits(bytes int64) error {
	if bytes > s.size {
		return fmt.Errorf("%w: it needs --memory of at least %d MiB", ErrNeverFits, bytes/(MiB/2)+1)
	}
	return nil
}
