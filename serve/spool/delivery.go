package spool

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"time"
)

// Delivery is the results of one instance, on their way to one destination.
// Whoever takes it must end it with Done, Retry or Park.
type Delivery struct {
	ID ID
	// Since is when it became due, or was last resent.
	Since time.Time
	// Retried says that it has failed since it was queued.
	Retried bool

	spool  *Spool
	ticket ticket
}

// queueDelivery does nothing for one that is queued or under way. The caller holds the lock.
func (s *Spool) queueDelivery(p *parcel, destination string) {
	if p.tickets[destination] == Due {
		return
	}
	p.tickets[destination] = Due
	delivery := Delivery{ID: p.id, Since: time.Now(), spool: s, ticket: ticket{p.archive, Due, destination}}
	if info, err := os.Stat(s.ticketPath(delivery.ticket)); err == nil {
		delivery.Since = info.ModTime()
	}
	s.outboxes[destination].add(delivery)
}

// NextDelivery waits for a destination's next delivery. There is none once ctx ends. After EndDeliveries it waits
// for none, and those that are pausing stay for the next start.
func (s *Spool) NextDelivery(ctx context.Context, destination string) (Delivery, bool) {
	return s.outboxes[destination].take(ctx)
}

// EndDeliveries says that no more instances will be answered.
func (s *Spool) EndDeliveries() {
	for _, outbox := range s.outboxes {
		outbox.close()
	}
}

// Objects reads the result objects.
func (d Delivery) Objects() ([][]byte, error) {
	return readArchive(d.spool.archivePath(d.ticket.archive))
}

// Retry puts the delivery behind all others. Until pause is over, or the one that has begun, its destination gets
// only what has not failed yet.
func (d Delivery) Retry(pause time.Duration) {
	d.Retried = true
	d.spool.outboxes[d.ticket.destination].retry(d, pause)
}

// Done records that the destination has the results, and deletes them once every destination has.
func (d Delivery) Done() error {
	s := d.spool
	s.lock.Lock()
	defer s.lock.Unlock()
	err := remove(s.ticketPath(d.ticket))
	if p := s.parcels[d.ticket.key]; p != nil {
		if delete(p.tickets, d.ticket.destination); len(p.tickets) == 0 {
			err = cmp.Or(err, s.discard(p))
		}
	}
	return err
}

// Park keeps the results until an operator resends or drops them.
func (d Delivery) Park(reason string) error {
	d.spool.lock.Lock()
	defer d.spool.lock.Unlock()
	return d.spool.park(d.ticket, reason)
}

func (s *Spool) park(due ticket, reason string) error {
	if p := s.parcels[due.key]; p != nil {
		p.tickets[due.destination] = Parked
	}
	_ = os.WriteFile(s.ticketPath(due), []byte(reason), 0o600) // a full disk loses only the reason
	return os.Rename(s.ticketPath(due), s.ticketPath(ticket{due.archive, Parked, due.destination}))
}

func (s *Spool) discard(p *parcel) error {
	delete(s.parcels, p.key)
	s.space.change(-p.size, 0)
	return remove(s.archivePath(p.archive))
}

// Refresh takes up what an operator has resent or dropped since the last call. It costs little if nothing was.
func (s *Spool) Refresh() error {
	err := os.Remove(s.path(changedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return cmp.Or(err, s.readTickets())
}

// readTickets brings the parcels in line with the folder, and deletes what a kill left half done.
func (s *Spool) readTickets() error {
	s.lock.Lock()
	defer s.lock.Unlock()
	// An operator's rename could hide a ticket from the listing, and its archive would pass for delivered.
	unlock, err := s.lockTickets()
	if err != nil {
		return err
	}
	defer unlock()
	archives, tickets, err := s.results()
	if err != nil {
		return err
	}
	for _, found := range archives {
		if s.parcels[found.key] != nil {
			continue
		}
		info, err := os.Stat(s.archivePath(found))
		if err != nil {
			return err
		}
		s.parcels[found.key] = &parcel{found, info.Size(), map[string]State{}}
		s.space.change(info.Size(), 0)
	}
	for _, p := range s.parcels {
		maps.DeleteFunc(p.tickets, func(_ string, state State) bool { return state == Parked })
	}
	for _, found := range tickets {
		err = cmp.Or(err, s.takeUp(found))
	}
	for _, p := range s.parcels {
		if len(p.tickets) == 0 {
			err = cmp.Or(err, s.discard(p))
		}
	}
	return err
}

// takeUp relies on the order of names: where a kill left both tickets, the due one comes first.
func (s *Spool) takeUp(found ticket) error {
	switch p := s.parcels[found.key]; {
	case p == nil || p.id != found.id, found.state == Parked && p.tickets[found.destination] == Due:
		return remove(s.ticketPath(found))
	case found.state == Parked:
		p.tickets[found.destination] = Parked
	case s.outboxes[found.destination] == nil:
		return s.park(found, "the destination is not configured")
	default:
		s.queueDelivery(p, found.destination)
	}
	return nil
}
