package dimse

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/suyashkumar/dicom/pkg/uid"
)

// Association is a client's open association. It is not safe for concurrent use.
type Association struct {
	link     *link
	timeout  time.Duration
	contexts []presentation
	messages uint16
	// broken is the error that closed the connection.
	broken error
}

// Echo checks that the destination answers.
func (a *Association) Echo(ctx context.Context) error {
	agreed, err := a.choose(verification)
	if err != nil {
		return err
	}
	return a.request(ctx, agreed, command{tagField: number(fieldEcho), tagDataSetType: number(noDataSet)}, nil)
}

// Store sends a Part 10 file in explicit VR little endian that this program wrote.
// If the error wraps ErrRefused, the association can still be used.
func (a *Association) Store(ctx context.Context, file []byte) error {
	object, err := ReadObject(file)
	if err != nil {
		return err
	}
	if object.Syntax != uid.ExplicitVRLittleEndian {
		return fmt.Errorf("%w: only explicit VR little endian is sent", ErrRefused)
	}
	agreed, err := a.choose(object.SOPClass)
	if err == nil && agreed.syntaxes[0] != object.Syntax {
		object.dataSet, err = object.implicit()
	}
	if err != nil {
		return err
	}
	return a.request(ctx, agreed, command{tagField: number(fieldStore), tagPriority: number(0), tagDataSetType: number(1),
		tagInstance: padded(object.SOPInstance)}, object.dataSet)
}

// Release ends the association, and closes the connection whatever happens.
func (a *Association) Release(ctx context.Context) error {
	defer a.link.conn.Close()
	return a.step(ctx, func() error {
		if err := a.link.write(pduRelease, make([]byte, 4)); err != nil {
			return err
		}
		switch kind, _, err := a.link.readControl(); {
		case err != nil, kind == pduReleased:
			return err
		case kind == pduRelease: // both sides asked at once
			a.link.end(errReleased)
			return nil
		}
		return errUnexpected
	})
}

func (a *Association) request(ctx context.Context, agreed presentation, request command, dataSet []byte) error {
	a.messages++
	request[tagClass], request[tagMessageID] = padded(agreed.class), number(a.messages)
	var status int
	err := a.step(ctx, func() error {
		err := a.link.send(agreed.id, commandFlag, request.encode())
		if err == nil && dataSet != nil {
			err = a.link.send(agreed.id, dataFlag, dataSet)
		}
		if err != nil {
			return err
		}
		_, response, err := a.link.readCommand()
		if err != nil {
			return err
		}
		if status = response.number(tagStatus); status < 0 || response.number(tagRespondsTo) != int(a.messages) ||
			response.number(tagField) != request.number(tagField)|fieldResponse {
			return errCommand
		}
		return nil
	})
	if err != nil {
		return err
	}
	return Status(status).Err()
}

// step bounds an exchange by ctx and the timeout. A failure leaves the protocol's state unknown, so it ends the connection.
func (a *Association) step(ctx context.Context, exchange func() error) error {
	if a.broken = cmp.Or(a.broken, ctx.Err()); a.broken == nil {
		defer context.AfterFunc(ctx, func() { a.link.conn.Close() })()
		a.link.conn.allow(a.timeout, a.timeout)
		if err := exchange(); err != nil {
			if a.broken = cmp.Or(ctx.Err(), err); !holds[rejection](err) {
				a.link.end(err)
			}
		}
	}
	if a.broken != nil {
		a.link.conn.Close()
	}
	return a.broken
}
