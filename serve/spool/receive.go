package spool

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"sync"
)

// writers gather a sender's small packets into few writes.
var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256<<10) }}

// Arrival is a file that has come in whole, and is not acknowledged yet. It must be closed.
type Arrival struct {
	ID   ID
	Size int64

	spool   *Spool
	file    *os.File
	charged int64
	kept    bool
}

// Receive copies content to the disk. It returns ErrFull, or the error of content, as soon as either occurs.
func (s *Spool) Receive(content io.Reader) (*Arrival, error) {
	if err := s.space.take(ResultRoom, 1); err != nil {
		return nil, err
	}
	arrival := &Arrival{ID: newID(), spool: s, charged: ResultRoom}
	var err error
	if arrival.file, err = s.createIncoming(string(arrival.ID)); err != nil {
		s.space.change(-ResultRoom, -1)
		return nil, asFull(err)
	}
	buffered := writers.Get().(*bufio.Writer)
	defer writers.Put(buffered)
	buffered.Reset(charging{arrival})
	if _, err = buffered.ReadFrom(content); err == nil {
		err = buffered.Flush()
	}
	if err != nil {
		arrival.Close()
		return nil, asFull(err)
	}
	return arrival, nil
}

// charging writes to an arrival what the spool has room for.
type charging struct{ *Arrival }

func (c charging) Write(data []byte) (int, error) {
	if more := c.Size + int64(len(data)) - c.charged; more > 0 {
		if err := c.spool.space.take(more, 0); err != nil {
			return 0, err
		}
		c.charged += more
	}
	count, err := c.file.Write(data)
	c.Size += int64(count)
	return count, err
}

// Path is where the file can be read before it is kept.
func (a *Arrival) Path() string { return a.file.Name() }

// Keep makes the file durable and queues it. Only then may the sender be told that it is stored.
func (a *Arrival) Keep(calledAE string) error {
	instance := Instance{ID: a.ID, CalledAE: calledAE, Path: a.spool.instancePath(a.ID, calledAE), Size: a.Size}
	if err := a.file.Sync(); err != nil {
		return asFull(err)
	}
	if err := os.Rename(a.Path(), instance.Path); err != nil {
		return asFull(err)
	}
	if err := a.spool.sync(instancesDir); err != nil {
		return cmp.Or(asFull(err), remove(instance.Path))
	}
	a.kept = true
	a.spool.enqueue(instance)
	return nil
}

// Close deletes the file unless it was kept.
func (a *Arrival) Close() {
	a.file.Close()
	if !a.kept {
		_ = remove(a.Path()) // the next start tries again
		a.spool.space.change(-a.charged, -1)
	}
}

func (s *Spool) enqueue(instance Instance) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.instances[instance.ID] = struct{}{}
	s.unscored.add(instance)
}

// NextInstance waits for an instance, which the caller must Answer, Postpone or Forget.
// There is none once ctx ends, or the last has gone after EndInstances.
func (s *Spool) NextInstance(ctx context.Context) (Instance, bool) { return s.unscored.take(ctx) }

// Postpone puts an instance behind all others.
func (s *Spool) Postpone(instance Instance) { s.unscored.retry(instance, 0) }

// EndInstances says that no more will be received.
func (s *Spool) EndInstances() { s.unscored.close() }

// Forget deletes an instance.
func (s *Spool) Forget(instance Instance) error {
	if err := remove(instance.Path); err != nil {
		return err
	}
	s.space.change(-charge(instance.Size), -1)
	s.lock.Lock()
	defer s.lock.Unlock()
	delete(s.instances, instance.ID)
	return nil
}
