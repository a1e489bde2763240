package jpeghuffman

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/currimae/currimae/dicomio/codec/jpegstream"
)

const maxCodeLength = 16

// table decodes one Huffman code (T.81 annex C).
type table struct {
	// limit[n] is the first 16-bit pattern that starts with no code of up to n bits.
	limit [maxCodeLength + 1]int
	// offset[n] leads from a code of n bits to its place in symbols.
	offset  [maxCodeLength + 1]int
	symbols []byte
}

// readTable parses the counts and symbols at the start of body, and returns the rest.
func readTable(body []byte) (*table, []byte, error) {
	if len(body) < maxCodeLength {
		return nil, nil, errHeader
	}
	t, code, total := new(table), 0, 0
	for length := 1; length <= maxCodeLength; length++ {
		t.offset[length] = total - code
		code, total = code+int(body[length-1]), total+int(body[length-1])
		t.limit[length] = code << (maxCodeLength - length)
		code *= 2
	}
	if body = body[maxCodeLength:]; total > len(body) || t.limit[maxCodeLength] > 1<<maxCodeLength {
		return nil, nil, errHeader
	}
	t.symbols = body[:total]
	return t, body[total:], nil
}

// symbol decodes the code in the top bits of window. The length is 0 where there is no such code.
func (t *table) symbol(window uint64) (symbol byte, length int) {
	top := int(window >> (64 - maxCodeLength))
	for length = 1; length <= maxCodeLength; length++ {
		if top < t.limit[length] {
			return t.symbols[top>>(maxCodeLength-length)+t.offset[length]], length
		}
	}
	return 0, 0
}

// difference decodes a size and the value that follows it (T.81 F.2.2.1, H.1.2.2).
// The length is 0 where the bits make no sense.
func (t *table) difference(window uint64) (value, length int) {
	size, length := t.symbol(window)
	switch {
	case length == 0 || size > 16:
		return 0, 0
	case size == 16:
		return 1 << 15, length
	}
	return extend(window<<length, int(size)), length + int(size)
}

// extend reads a signed value of size bits from the top of window (T.81 figure F.12).
func extend(window uint64, size int) int {
	value := int(window >> (64 - size))
	if int64(window) >= 0 {
		value -= 1<<size - 1
	}
	return value
}

// bitReader reads the restart intervals of a scan.
type bitReader struct {
	coded    []byte // the intervals to come
	restarts int
	plain    []byte // the current interval, without its stuffing
	position int    // in bits
	damaged  bool
}

// nextInterval moves to the first or the next restart interval.
func (b *bitReader) nextInterval() {
	if b.plain == nil {
		b.plain = make([]byte, 0, len(b.coded))
	} else {
		for len(b.coded) > 0 && b.coded[0] == 0xff { // fill bytes
			b.coded = b.coded[1:]
		}
		if len(b.coded) == 0 || b.coded[0] != byte(jpegstream.FirstRestart+b.restarts%8) {
			b.damaged = true
			return
		}
		b.coded, b.restarts = b.coded[1:], b.restarts+1
	}
	b.plain, b.position = b.plain[:0], 0
	for {
		run, rest, _ := bytes.Cut(b.coded, []byte{0xff})
		b.plain, b.coded = append(b.plain, run...), rest
		if len(rest) == 0 || rest[0] != 0 {
			return
		}
		b.plain, b.coded = append(b.plain, 0xff), rest[1:]
	}
}

// window returns the next 57 bits or more at the top of a word, with zeros beyond the end.
func (b *bitReader) window() uint64 {
	at := b.position >> 3
	if at+8 <= len(b.plain) {
		return binary.BigEndian.Uint64(b.plain[at:]) << (b.position & 7)
	}
	var tail [8]byte
	copy(tail[:], b.plain[min(at, len(b.plain)):])
	return binary.BigEndian.Uint64(tail[:]) << (b.position & 7)
}

func (b *bitReader) difference(t *table) int {
	value, length := t.difference(b.window())
	b.position += length
	b.damaged = b.damaged || length == 0
	return value
}

// failed reports whether a code was invalid or the data ran out.
func (b *bitReader) failed() bool { return b.damaged || b.position > 8*len(b.plain) }

// finished reports whether the interval was sound and nothing but padding is left of it.
// Data that is left over shows that the decoder lost step, which has no other sign.
func (b *bitReader) finished() bool {
	return !b.failed() && !slices.ContainsFunc(b.plain[(b.position+7)>>3:], func(left byte) bool { return left != 0 && left != 0xff })
}
