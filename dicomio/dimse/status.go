// Package dimse sends and receives C-ECHO and C-STORE (PS3.7) over the DICOM upper layer (PS3.8).
// Its errors and logs hold no UIDs, and no text that a peer supplied.
package dimse

import (
	"errors"
	"fmt"
)

// Status is the outcome of storing one instance (PS3.4 B.2.3, PS3.7 annex C). STOW-RS uses the same numbers.
type Status uint16

// The statuses that a receiver gives.
const (
	Success           Status = 0x0000
	ProcessingFailure Status = 0x0110
	ClassUnsupported  Status = 0x0122
	OutOfResources    Status = 0xa700
	ClassMismatch     Status = 0xa900 // the data set does not match its SOP class
	CannotUnderstand  Status = 0xc000
	TooLarge          Status = 0xc001 // our own, from the range that tells a sender not to try again
)

// Duplicate is the failure of a receiver that already holds the instance.
const Duplicate Status = 0x0111

const (
	invalidInstance    Status = 0x0117
	unknownOperation   Status = 0x0211
	resourceLimitation Status = 0x0213
)

// ErrRefused is wrapped by the error for an object that its destination will never take.
// Any other error of a delivery is worth another try later.
var ErrRefused = errors.New("the destination refuses the object")

// ErrFailed is wrapped where a destination that works has failed one object, which says nothing of the next.
var ErrFailed = errors.New("the destination failed to store the object")

func (s Status) String() string { return fmt.Sprintf("%04X", uint16(s)) }

// Err is nil if the receiver holds the instance, even with a warning.
func (s Status) Err() error {
	switch {
	case s == Success, s == Duplicate, s == 0x0001, s == 0x0107, s == 0x0116, s>>12 == 0xb:
		return nil
	case s == ClassUnsupported, s == invalidInstance, s>>8 == ClassMismatch>>8, s>>12 == CannotUnderstand>>12:
		return fmt.Errorf("%w: status %v", ErrRefused, s)
	case s>>8 == OutOfResources>>8, s == resourceLimitation:
		return fmt.Errorf("the destination is out of resources: status %v", s)
	}
	return fmt.Errorf("%w: status %v", ErrFailed, s)
}

// Outcome sums up the errors of several objects. It is a refusal only if no object is worth another try.
func Outcome(errs ...error) (refusal error) {
	for _, err := range errs {
		if errors.Is(err, ErrRefused) {
			refusal = err
		} else if err != nil {
			return err
		}
	}
	return refusal
}
