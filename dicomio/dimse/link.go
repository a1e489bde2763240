package dimse

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"
)

// The types of PDU (PS3.8 9.3).
const (
	pduRequest = 1 + iota
	pduAccept
	pduReject
	pduData
	pduRelease
	pduReleased
	pduAbort
)

const (
	// maxPDU is the length that we announce and send at most. Data is streamed, so longer PDUs are read too.
	maxPDU = 128 << 10
	// maxControlPDU has room for 128 presentation contexts that each list every transfer syntax.
	maxControlPDU = 1 << 20
	// pduHeader and valueHeader happen to be of one length.
	pduHeader, valueHeader = 6, 6
	// lingerTime is how long a peer has to read our last PDU and hang up.
	lingerTime = time.Second
)

// timedConn bounds each read and write by stall, and all of them by end.
// Errors of the setters are dropped: a connection that takes no deadline is closed, and fails its next use.
type timedConn struct {
	net.Conn
	stall       time.Duration
	end         time.Time
	acknowledge func()
}

func (c *timedConn) allow(stall, whole time.Duration) { c.stall, c.end = stall, time.Now().Add(whole) }

func (c *timedConn) Read(buffer []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(min(c.stall, time.Until(c.end))))
	c.acknowledge()
	return c.Conn.Read(buffer)
}

func (c *timedConn) Write(data []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(min(c.stall, time.Until(c.end))))
	return c.Conn.Write(data)
}

// link carries PDUs. Its errors are scrubbed. Go sets TCP_NODELAY by itself.
type link struct {
	conn *timedConn
	in   *bufio.Reader
	// peerMax is the longest PDU that the peer takes, and 0 if it sets no limit.
	peerMax uint32
	// left is what remains of the current data PDU after the current value.
	left   uint32
	header [pduHeader]byte
	out    []byte
	// torn says that a write failed. The peer would take whatever follows for the rest of that PDU.
	torn bool
}

func newLink(conn net.Conn) *link {
	timed := &timedConn{Conn: conn, acknowledge: quickAck(conn)}
	return &link{conn: timed, in: bufio.NewReaderSize(timed, 2*maxPDU)}
}

func (l *link) readHeader() (kind byte, length uint32, err error) {
	_, err = io.ReadFull(l.in, l.header[:])
	switch kind = l.header[0]; {
	case err != nil:
	case kind == pduAbort:
		err = errAborted
	case kind < pduRequest || kind > pduAbort:
		err = errUnknownPDU
	}
	return kind, binary.BigEndian.Uint32(l.header[2:]), Scrub(err)
}

// readControl reads a PDU of an association's set-up or end.
func (l *link) readControl() (kind byte, body []byte, err error) {
	kind, length, err := l.readHeader()
	if err != nil {
		return 0, nil, err
	}
	if length > maxControlPDU {
		return 0, nil, errUnexpected
	}
	body, err = io.ReadAll(io.LimitReader(l.in, int64(length)))
	if err == nil && len(body) < int(length) {
		err = errClosed
	}
	return kind, body, Scrub(err)
}

// write sends a PDU in one piece.
func (l *link) write(kind byte, parts ...[]byte) error {
	l.out = append(l.out[:0], kind, 0, 0, 0, 0, 0)
	for _, part := range parts {
		l.out = append(l.out, part...)
	}
	binary.BigEndian.PutUint32(l.out[2:], uint32(len(l.out)-pduHeader))
	_, err := l.conn.Write(l.out)
	l.torn = l.torn || err != nil
	return Scrub(err)
}

// abortReasons are the faults for which the upper layer aborts, and not its user (PS3.8 9.3.8).
var abortReasons = map[fault]byte{errUnknownPDU: 1, errUnexpected: 2, errMalformed: 6}

// end tells the peer that the association is over, in the way that its cause calls for (PS3.8 9.2.3).
func (l *link) end(cause error) {
	const byProvider = 2
	own, _ := errors.AsType[fault](cause)
	switch reason, ofProvider := abortReasons[own]; {
	case l.torn, own == errAborted, own == errClosed:
	case own == errReleased:
		l.finish(pduReleased, [4]byte{})
	case ofProvider:
		l.finish(pduAbort, [4]byte{2: byProvider, 3: reason})
	default:
		l.finish(pduAbort, [4]byte{})
	}
}

// finish sends the last PDU and waits for the peer to hang up: a close with data unread would reset the
// connection, and could take our last replies with it.
func (l *link) finish(kind byte, body [4]byte) {
	l.conn.allow(lingerTime, lingerTime)
	if l.write(kind, body[:]) == nil {
		_, _ = io.Copy(io.Discard, l.in) // the association is over, however this ends
	}
}
