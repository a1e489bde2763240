package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// ResultRoom is set aside for the results of each instance, so that whatever was acknowledged can be answered.
	ResultRoom = 4 << 20
	// spareDisk is left free for others, or a tenth of a smaller disk.
	spareDisk = 256 << 20
	// shareOfRoom is how many times the room that is left one destination may hold. The first that is down
	// can so take four fifths of the spool, and any number of them leave some.
	shareOfRoom = 4
)

// ErrFull means that the spool or its disk has no room for an instance.
var ErrFull = errors.New("the spool is full")

// space accounts for what the spool holds and has promised.
type space struct {
	dir   string
	limit int64

	lock sync.Mutex
	used int64
	// unanswered counts the instances whose results have yet to take their room on the disk.
	unanswered int64
}

// charge is what an instance counts for: its results will replace it.
func charge(size int64) int64 { return max(size, ResultRoom) }

func (s *space) freeDisk() (int64, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(s.dir, &disk); err != nil {
		return 0, &fs.PathError{Op: "measuring the disk of", Path: s.dir, Err: err}
	}
	return int64(disk.Bavail)*disk.Bsize - min(spareDisk, int64(disk.Blocks)*disk.Bsize/10), nil
}

// take reserves bytes, for as many new instances as given, or returns ErrFull.
func (s *space) take(bytes, instances int64) error {
	free, err := s.freeDisk()
	if err != nil {
		return err
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.used+bytes > s.limit {
		return fmt.Errorf("%w: it has reached --spool-size", ErrFull)
	}
	if bytes+(s.unanswered+instances)*ResultRoom > free {
		return fmt.Errorf("%w: its disk has room only for the results that are owed", ErrFull)
	}
	s.used, s.unanswered = s.used+bytes, s.unanswered+instances
	return nil
}

// left is the most that take would grant.
func (s *space) left() (int64, error) {
	free, err := s.freeDisk()
	s.lock.Lock()
	defer s.lock.Unlock()
	return max(0, min(s.limit-s.used, free-s.unanswered*ResultRoom)), err
}

// CheckShare returns ErrFull if the results that a destination lacks, due or parked, crowd out those of others.
func (s *Spool) CheckShare(destination string) error {
	left, err := s.space.left()
	if err != nil {
		return err
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	var held int64
	for _, p := range s.parcels {
		if _, lacks := p.tickets[destination]; lacks {
			held += p.size
		}
	}
	if held > shareOfRoom*left {
		return fmt.Errorf("%w: the results for the destination %s have used up their share", ErrFull, destination)
	}
	return nil
}

// change books what is already on the disk, or gives it back.
func (s *space) change(bytes, instances int64) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.used, s.unanswered = s.used+bytes, s.unanswered+instances
}

func (s *space) inUse() int64 {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.used
}

// asFull makes an ErrFull of the errors of a disk that another program has filled.
func asFull(err error) error {
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	return err
}
