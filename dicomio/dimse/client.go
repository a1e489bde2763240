package dimse

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/suyashkumar/dicom/pkg/uid"
)

// maxClasses is what fits 128 presentation contexts, at two a class and one for verification.
const maxClasses = 63

// Destination is a receiver of C-STORE.
type Destination struct {
	// Address is a host and a port.
	Address             string
	CalledAE, CallingAE string
	// TLS is nil for a plain connection.
	TLS *tls.Config
	// Timeout bounds each step: connecting, associating, a request with its response, releasing. Zero is one minute.
	Timeout time.Duration
}

// Send stores Part 10 files on one association. One that is refused does not hold back the others.
// The error wraps ErrRefused if every file is either stored or refused for good.
func (d Destination) Send(ctx context.Context, files ...[]byte) error {
	var classes []string
	for _, file := range files {
		if object, err := ReadObject(file); err == nil && !slices.Contains(classes, object.SOPClass) {
			classes = append(classes, object.SOPClass)
		}
	}
	association, err := d.Dial(ctx, classes...)
	if err != nil {
		return err
	}
	errs := make([]error, len(files))
	for i, file := range files {
		errs[i] = association.Store(ctx, file)
	}
	_ = association.Release(ctx) // what is stored stays stored
	return Outcome(errs...)
}

// Dial opens an association for C-ECHO, and for C-STORE of the given SOP classes. The caller must release it.
func (d Destination) Dial(ctx context.Context, classes ...string) (*Association, error) {
	if err := cmp.Or(CheckTitle(d.CalledAE), CheckTitle(d.CallingAE)); err != nil {
		return nil, err
	}
	if len(classes) > maxClasses {
		return nil, fmt.Errorf("an association carries at most %d SOP classes", maxClasses)
	}
	dialer := &net.Dialer{Timeout: cmp.Or(d.Timeout, time.Minute)}
	dial := dialer.DialContext
	if d.TLS != nil {
		dial = (&tls.Dialer{NetDialer: dialer, Config: d.TLS}).DialContext
	}
	conn, err := dial(ctx, "tcp", d.Address)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), Scrub(err))
	}
	a := &Association{link: newLink(conn), timeout: dialer.Timeout}
	a.propose(verification, uid.ImplicitVRLittleEndian)
	for _, class := range classes {
		// In a shared context the receiver might prefer implicit VR, which loses the VRs.
		a.propose(class, uid.ExplicitVRLittleEndian)
		a.propose(class, uid.ImplicitVRLittleEndian)
	}
	if err := a.step(ctx, func() error { return a.negotiate(d) }); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Association) propose(class, syntax string) {
	a.contexts = append(a.contexts, presentation{id: byte(2*len(a.contexts) + 1), class: class, syntaxes: []string{syntax}})
}

func (a *Association) negotiate(d Destination) error {
	if err := a.link.write(pduRequest, encodeAssociate(d.CalledAE, d.CallingAE, itemProposal, a.contexts)); err != nil {
		return err
	}
	kind, body, err := a.link.readControl()
	switch {
	case err != nil:
		return err
	case kind == pduReject && len(body) == 4:
		return rejection{body[1], body[2], body[3]}
	case kind != pduAccept:
		return errUnexpected
	}
	reply, err := parseAssociate(body)
	a.link.peerMax = reply.maxLength
	for i, proposal := range a.contexts {
		at := slices.IndexFunc(reply.contexts, func(p presentation) bool { return p.id == proposal.id })
		switch {
		case at < 0: // some receivers leave out what they refuse
			a.contexts[i].result = noClass
		case reply.contexts[at].result == accepted && !slices.Equal(reply.contexts[at].syntaxes, proposal.syntaxes):
			a.contexts[i].result = noSyntax
		default:
			a.contexts[i].result = reply.contexts[at].result
		}
	}
	return err
}

// choose returns the first accepted context of a class: explicit VR if it can be had.
func (a *Association) choose(class string) (presentation, error) {
	err := errors.New("the SOP class was not proposed for this association")
	forGood := true
	for _, proposal := range a.contexts {
		if proposal.class != class {
			continue
		}
		if proposal.result == accepted {
			return proposal, nil
		}
		if forGood = forGood && (proposal.result == noClass || proposal.result == noSyntax); forGood {
			err = fmt.Errorf("%w: it does not support the SOP class in an uncompressed syntax", ErrRefused)
		} else {
			err = errors.New("the destination declines the SOP class, and gives no reason")
		}
	}
	return presentation{}, err
}
