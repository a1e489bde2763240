package dimse

import (
	"encoding/binary"
	"io"
)

// The bits of a value's control header (PS3.8 E.2).
const (
	dataFlag    = 0
	commandFlag = 1
	lastFlag    = 2
)

// fragments reads one command or data set from the values of data PDUs (PS3.8 9.3.5).
type fragments struct {
	link *link
	kind byte
	// context is the id of the presentation context, and 0 until the first fragment gives it.
	context byte
	left    uint32
	last    bool
	// err is io.EOF only after the whole of the last fragment.
	err error
}

func (f *fragments) Read(buffer []byte) (filled int, err error) {
	// Go on while data is at hand, so that small PDUs do not become small writes to disk.
	for f.err == nil && filled < len(buffer) && (filled == 0 || f.link.in.Buffered() > 0) {
		switch {
		case f.left > 0:
			count, err := f.link.in.Read(buffer[filled:][:min(int64(len(buffer)-filled), int64(f.left))])
			filled, f.left, f.err = filled+count, f.left-uint32(count), Scrub(err)
		case f.last:
			f.err = io.EOF
		default:
			f.err = f.next()
		}
	}
	return filled, f.err
}

func (f *fragments) next() error {
	l := f.link
	if l.left == 0 {
		kind, length, err := l.readHeader()
		switch {
		case err != nil:
			return err
		case kind == pduRelease && f.context == 0:
			return errReleased
		case kind != pduData:
			return errUnexpected
		}
		l.left = length
	}
	if l.left < valueHeader {
		return errMalformed
	}
	if _, err := io.ReadFull(l.in, l.header[:]); err != nil {
		return Scrub(err)
	}
	length, context, flags := binary.BigEndian.Uint32(l.header[:]), l.header[4], l.header[5]
	if length < 2 || length > l.left-4 || context == 0 {
		return errMalformed
	}
	if flags&commandFlag != f.kind || (f.context != 0 && context != f.context) {
		return errUnexpected
	}
	l.left -= 4 + length
	f.context, f.left, f.last = context, length-2, flags&lastFlag != 0
	return nil
}

// send writes a command or a data set in PDUs that the peer takes.
func (l *link) send(context, kind byte, data []byte) error {
	room := maxPDU - valueHeader
	if l.peerMax != 0 {
		room = int(min(l.peerMax, maxPDU)-valueHeader) &^ 1 // fragments have even lengths
	}
	header := [valueHeader]byte{4: context, 5: kind}
	for {
		length := min(len(data), room)
		binary.BigEndian.PutUint32(header[:], uint32(length+2))
		if length == len(data) {
			header[5] |= lastFlag
			return l.write(pduData, header[:], data)
		}
		if err := l.write(pduData, header[:], data[:length]); err != nil {
			return err
		}
		data = data[length:]
	}
}
