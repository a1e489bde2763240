package dimse

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
)

// fault is an error in this package's own words.
type fault string

func (f fault) Error() string { return string(f) }

const (
	// ErrTooLarge is the read error of an instance that is longer than the server allows.
	ErrTooLarge fault = "the instance is too large"

	errMalformed  fault = "the peer sent a malformed DICOM message"
	errUnexpected fault = "the peer sent something else than the expected DICOM message"
	errUnknownPDU fault = "the peer does not speak DICOM, or only one side uses TLS"
	errCommand    fault = "the peer sent a DICOM command that is malformed or out of place"
	errAborted    fault = "the peer aborted the association"
	errReleased   fault = "the peer released the association"
	errClosed     fault = "the peer closed the connection"
	errTimeout    fault = "the peer took too long"
	errStopping   fault = "the server is stopping"
)

// Scrub names the cause of a connection's failure without quoting the peer, as the errors of TLS and HTTP do.
// The result is never io.EOF.
func Scrub(err error) error {
	own, isOwn := errors.AsType[fault](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	timed, isTimed := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		return nil
	case isOwn:
		return own
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case isTimed && timed.Timeout():
		return errTimeout
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errClosed
	case holds[x509.UnknownAuthorityError](err):
		return fault("the peer's certificate is signed by an unknown authority")
	case holds[x509.HostnameError](err):
		return fault("the peer's certificate is for another host")
	case holds[*tls.CertificateVerificationError](err):
		return fault("the peer's certificate has expired or is not valid")
	case holds[tls.RecordHeaderError](err):
		return fault("the peer does not speak TLS")
	case isNetwork:
		return network
	}
	return fault("the peer does not follow the protocol, or TLS could not be agreed")
}

func holds[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
