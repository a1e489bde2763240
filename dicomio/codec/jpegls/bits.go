package jpegls

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// bitReader holds a scan without its stuffing, followed by enough zeros that a row can overrun it.
type bitReader struct {
	plain            []byte
	position, length int // in bits
	sampleBits       int
	damaged          bool
}

// newBitReader drops the zero bit that follows each byte of ones (T.87 A.1).
func newBitReader(coded []byte, rowSamples, sampleBits int) bitReader {
	const maxSampleBytes, chunk = 16, 7
	b := bitReader{plain: make([]byte, len(coded)+maxSampleBytes*rowSamples+16), sampleBits: sampleBits}
	for len(coded) > 0 && coded[len(coded)-1] == 0xff { // fill bytes before the marker
		coded = coded[:len(coded)-1]
	}
	var pending uint64 // the bits of the last, partial byte, at the top
	put := func(top uint64, count int) {
		pending |= top >> (b.length & 7)
		binary.BigEndian.PutUint64(b.plain[b.length>>3:], pending)
		pending <<= (b.length&7 + count) &^ 7
		b.length += count
	}
	for stuffed := false; len(coded) > 0; {
		if stuffed {
			b.damaged = b.damaged || coded[0] >= 0x80
			put(uint64(coded[0])<<57, 7)
			coded = coded[1:]
		}
		run := bytes.IndexByte(coded, 0xff) + 1
		if stuffed = run > 0; !stuffed {
			run = len(coded)
		}
		for ; run > chunk; run, coded = run-chunk, coded[chunk:] {
			put(binary.BigEndian.Uint64(coded)&^0xff, 8*chunk)
		}
		var last [8]byte
		copy(last[:], coded[:run])
		put(binary.BigEndian.Uint64(last[:]), 8*run)
		coded = coded[run:]
	}
	return b
}

// window returns the next 57 bits or more at the top of a word.
func (b *bitReader) window() uint64 {
	at := b.position >> 3
	return binary.BigEndian.Uint64(b.plain[at:at+8:at+8]) << (b.position & 7)
}

func (b *bitReader) read(count int) int {
	value := b.window() >> (64 - count)
	b.position += count
	return int(value)
}

// golomb reads a code of order k that is cut short at limit bits (A.5.3).
func (b *bitReader) golomb(k, limit int) int {
	zeros, escape := bits.LeadingZeros64(b.window()), limit-b.sampleBits-1
	if zeros > escape {
		b.damaged = true
		return 0
	}
	if b.position += zeros + 1; zeros == escape {
		return b.read(b.sampleBits) + 1
	}
	return zeros<<k + b.read(k)
}

// failed reports whether a code was invalid or the data ran out.
func (b *bitReader) failed() bool { return b.damaged || b.position > b.length }

// finished reports whether nothing but padding is left. More would show that the decoder lost step.
func (b *bitReader) finished() bool {
	return len(bytes.TrimRight(b.plain[(b.position+7)>>3:], "\x00")) == 0
}
