package spool

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// These work on a spool's folder whether or not a gateway has it open.

// Entry is an instance that waits for its scores, or results that one destination lacks.
type Entry struct {
	ID    ID
	State State
	// Destination is empty for an instance, and Reason unless the results are parked.
	Destination, Reason string
	// Read returns the instance, or the first result object.
	Read func() ([]byte, error)
}

// List returns all the work in a spool, oldest first.
func List(dir string) (entries []Entry, err error) {
	f := folder(dir)
	if err := f.check(); err != nil {
		return nil, err
	}
	instances, instancesErr := f.instances()
	for _, instance := range instances {
		entries = append(entries, Entry{ID: instance.ID, State: Received, Read: func() ([]byte, error) { return os.ReadFile(instance.Path) }})
	}
	_, tickets, err := f.results()
	for _, t := range tickets {
		reason, _ := os.ReadFile(f.ticketPath(t)) // it may have been delivered just now
		entries = append(entries, Entry{t.id, t.state, t.destination, string(reason), func() ([]byte, error) {
			objects, err := readArchive(f.archivePath(t.archive))
			if err != nil {
				return nil, err
			}
			return objects[0], nil
		}})
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) })
	return entries, cmp.Or(instancesErr, err)
}

// Resend makes the parked results of the ids, or of all if there are none, due again, and counts them.
// With a destination, they go there instead.
func Resend(dir string, ids []string, destination string) (int, error) {
	f := folder(dir)
	return f.changeParked(ids, func(parked ticket) error {
		path := f.ticketPath(parked)
		if err := cmp.Or(os.Truncate(path, 0), os.Chtimes(path, time.Time{}, time.Now())); err != nil {
			return err
		}
		return os.Rename(path, f.ticketPath(ticket{parked.archive, Due, cmp.Or(destination, parked.destination)}))
	})
}

// Drop gives up the parked results of the ids, or of all if there are none, and counts them.
func Drop(dir string, ids []string) (int, error) {
	f := folder(dir)
	count, err := f.changeParked(ids, func(parked ticket) error { return remove(f.ticketPath(parked)) })
	if err != nil {
		return count, err
	}
	// A running gateway deletes the archives that have no ticket left. Without one, that falls to us.
	owner := flock.New(f.path(lockFile))
	if locked, err := owner.TryLock(); !locked {
		return count, err
	}
	defer owner.Close()
	archives, tickets, err := f.results()
	wanted := map[archive]bool{}
	for _, t := range tickets {
		wanted[t.archive] = true
	}
	for _, found := range archives {
		if err == nil && !wanted[found] {
			err = remove(f.archivePath(found))
		}
	}
	return count, err
}

func (f folder) changeParked(ids []string, change func(ticket) error) (int, error) {
	if err := f.check(); err != nil {
		return 0, err
	}
	unlock, err := f.lockTickets()
	if err != nil {
		return 0, err
	}
	defer unlock()
	_, tickets, err := f.results()
	if err != nil {
		return 0, err
	}
	tickets = slices.DeleteFunc(tickets, func(t ticket) bool {
		return t.state != Parked || (len(ids) > 0 && !slices.Contains(ids, string(t.id)))
	})
	for _, id := range ids {
		if !slices.ContainsFunc(tickets, func(t ticket) bool { return string(t.id) == id }) {
			return 0, fmt.Errorf("%s has no parked results with the id %q", f, id)
		}
	}
	for _, t := range tickets {
		err = cmp.Or(err, change(t))
	}
	return len(tickets), errors.Join(err, f.sync(resultsDir), os.WriteFile(f.path(changedFile), nil, 0o600))
}

// lockTickets keeps an operator's changes and the gateway's reading of them apart.
func (f folder) lockTickets() (unlock func(), err error) {
	lock := flock.New(f.path(formatFile), flock.SetFlag(os.O_RDWR))
	return func() { lock.Close() }, lock.Lock()
}
