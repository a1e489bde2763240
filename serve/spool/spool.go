// Package spool keeps instances on disk from their acknowledgement until their results have been delivered.
// It survives a kill or a power cut at any moment: work may then be done twice, but none is lost.
package spool

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Spool is a folder that one process has opened. It is safe for concurrent use.
type Spool struct {
	folder
	owner *flock.Flock
	space space

	unscored *queue[Instance]
	// outboxes has a queue for each destination, and does not change.
	outboxes map[string]*queue[Delivery]

	lock      sync.Mutex // guards the maps below, and the files of resultsDir
	instances map[ID]struct{}
	parcels   map[string]*parcel // by key
}

// parcel is an archive, and the state of each destination that lacks it.
type parcel struct {
	archive
	size    int64
	tickets map[string]State
}

// Open takes up what an earlier process left in dir. The spool holds at most limit bytes.
// Results for any destination but those named are parked.
func Open(dir string, limit int64, destinations []string) (*Spool, error) {
	s := &Spool{
		folder: folder(dir), space: space{dir: dir, limit: limit}, unscored: newQueue[Instance](),
		outboxes: map[string]*queue[Delivery]{}, instances: map[ID]struct{}{}, parcels: map[string]*parcel{},
	}
	for _, destination := range destinations {
		s.outboxes[destination] = newQueue[Delivery]()
	}
	if err := s.create(); err != nil {
		return nil, err
	}
	s.owner = flock.New(s.path(lockFile))
	if locked, err := s.owner.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("another gateway is using the spool %s", dir))
	}
	if err := s.recover(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close lets another process open the spool.
func (s *Spool) Close() error { return s.owner.Close() }

func (s *Spool) recover() error {
	partial, err := s.names(incomingDir)
	for _, name := range partial {
		err = cmp.Or(err, remove(s.path(incomingDir, name)))
	}
	if err = cmp.Or(err, s.readTickets()); err != nil {
		return err
	}
	answered := map[ID]bool{}
	for _, parcel := range s.parcels {
		answered[parcel.id] = true
	}
	instances, err := s.folder.instances()
	for _, instance := range instances {
		if answered[instance.ID] {
			err = cmp.Or(err, remove(instance.Path))
			continue
		}
		s.space.change(charge(instance.Size), 1)
		s.enqueue(instance)
	}
	return err
}

// Depth describes the work that waits in one State.
type Depth struct {
	Count int
	// Oldest is when the oldest item's instance came, and zero if there is none.
	Oldest time.Time
}

// Depths counts instances as Received, and results once for each destination that lacks them.
func (s *Spool) Depths() map[State]Depth {
	s.lock.Lock()
	defer s.lock.Unlock()
	depths := map[State]Depth{Received: {}, Due: {}, Parked: {}}
	count := func(state State, id ID) {
		depth := depths[state]
		if depth.Count++; depth.Count == 1 || id.Time().Before(depth.Oldest) {
			depth.Oldest = id.Time()
		}
		depths[state] = depth
	}
	for id := range s.instances {
		count(Received, id)
	}
	for _, parcel := range s.parcels {
		for _, state := range parcel.tickets {
			count(state, parcel.id)
		}
	}
	return depths
}

// Bytes is how much of the limit is in use.
func (s *Spool) Bytes() int64 { return s.space.inUse() }

// createIncoming starts a file that only its owner can read.
func (s *Spool) createIncoming(name string) (*os.File, error) {
	return os.OpenFile(s.path(incomingDir, name), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
}
