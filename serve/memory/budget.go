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

// Budget gives a third to files and the rest to decodes. A file stays in memory while it waits to be decoded,
// so files that could take all of it would wait for ever.
type Budget struct {
	Files, Decodes *Share
}

// NewBudget divides a number of bytes.
func NewBudget(bytes int64) Budget {
	return Budget{Files: newShare(bytes, 1), Decodes: newShare(bytes, 2)}
}

// LargestUpload is the longest body that always fits a budget of that many bytes, even if its length is
// unknown and its buffer has to double.
func LargestUpload(bytes int64) int64 { return bytes / 6 }

// InUse is how many bytes are reserved now.
func (b Budget) InUse() int64 { return b.Files.inUse.Load() + b.Decodes.inUse.Load() }

// Share is one part of a Budget.
type Share struct {
	size, thirds int64
	free         *semaphore.Weighted
	inUse        atomic.Int64
}

func newShare(budget, thirds int64) *Share {
	size := budget / 3 * thirds
	return &Share{size: size, thirds: thirds, free: semaphore.NewWeighted(size)}
}

// Size is the share's bytes, free or not.
func (s *Share) Size() int64 { return s.size }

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
	// Left to the collector, the garbage of a few large images would double the process.
	if bytes > s.size/4 {
		debug.FreeOSMemory()
	}
	s.inUse.Add(-bytes)
	s.free.Release(bytes)
}

// Fits returns ErrNeverFits for more bytes than the whole share.
func (s *Share) Fits(bytes int64) error {
	if bytes > s.size {
		return fmt.Errorf("%w: it needs --memory of at least %d MiB", ErrNeverFits, 3*bytes/s.thirds/MiB+1)
	}
	return nil
}
