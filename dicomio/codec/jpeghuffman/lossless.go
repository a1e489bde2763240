package jpeghuffman

import (
	"encoding/binary"

	"github.com/currimae/currimae/dicomio/fault"
)

// losslessScan follows T.81 annex H.
func (d *decoder) losslessScan(s *scan) error {
	size, channels := d.dst.Size, len(s.channels)
	if s.predictor < 1 || s.predictor > 7 || s.pointTransform >= d.dst.Bits {
		return errHeader
	}
	if d.interval%size.X != 0 {
		return fault.New(fault.Unsupported, "lossless JPEG that restarts within a row is not read")
	}
	pairs := newPairTable(s.dc[0])
	row, above := make([]uint16, size.X*channels), make([]uint16, size.X*channels)
	return s.eachUnit(size.Y, d.interval/size.X, func(y int, restarted bool) {
		done := 0
		if channels == 1 {
			done = pairs.differences(&s.bits, s.dc[0], row)
		}
		for i := done; i < len(row); i++ {
			row[i] = uint16(s.bits.difference(s.dc[i%channels]))
		}
		predictor := s.predictor
		if restarted { // H.1.2.1: the first row follows its left neighbour, from mid-grey
			predictor = 1
			for channel := range channels {
				above[channel] = 1 << (d.dst.Bits - s.pointTransform - 1)
			}
		}
		if predictor == 1 && d.dst.Channels == 1 && d.dst.Bytes == 2 && s.predictor == 1 {
			accumulate(d.dst.Row(y), row, above[0], s.pointTransform)
			above[0] += row[0]
			return
		}
		predict(row, above, channels, predictor)
		dst := d.dst.Row(y)
		for i, channel := range s.channels {
			for x := range size.X {
				d.dst.Set(dst, x*d.dst.Channels+channel, row[x*channels+i]<<s.pointTransform)
			}
		}
		row, above = above, row
	})
}

// accumulate predicts and stores in one pass, for the kind that nearly every radiograph is:
// grey, more than 8 bits, and predicted from the left.
func accumulate(dst []byte, differences []uint16, sample uint16, pointTransform int) {
	scale := uint16(1) << pointTransform
	for i, difference := range differences {
		sample += difference
		binary.LittleEndian.PutUint16(dst[2*i:2*i+2:2*i+2], sample*scale)
	}
}

// predict turns a row of differences into samples (T.81 table H.1).
func predict(row, above []uint16, channels, predictor int) {
	for i := range channels {
		row[i] += above[i]
	}
	for i := channels; i < len(row); i++ {
		a, b, c := int(row[i-channels]), int(above[i]), int(above[i-channels])
		guess := a
		switch predictor {
		case 2:
			guess = b
		case 3:
			guess = c
		case 4:
			guess = a + b - c
		case 5:
			guess = a + (b-c)>>1
		case 6:
			guess = b + (a-c)>>1
		case 7:
			guess = (a + b) >> 1
		}
		row[i] += uint16(guess)
	}
}

// pairBits keeps a pairTable within the processor's first cache.
const pairBits = 12

// pairTable gives, for the next pairBits bits, the one or two differences that they hold in full.
type pairTable [1 << pairBits]struct {
	values        [2]uint16
	length, count uint16
}

func newPairTable(t *table) *pairTable {
	pairs := new(pairTable)
	for pattern := range pairs {
		entry := &pairs[pattern]
		for entry.count < 2 {
			value, length := t.difference(uint64(pattern) << (64 - pairBits + entry.length))
			if length == 0 || int(entry.length)+length > pairBits {
				break
			}
			entry.values[entry.count] = uint16(value)
			entry.length, entry.count = entry.length+uint16(length), entry.count+1
		}
	}
	return pairs
}

// differences decodes all but the last few values of row, and returns their number.
func (p *pairTable) differences(bits *bitReader, t *table, row []uint16) (done int) {
	const lookups = 57 / pairBits
	plain, position := bits.plain, bits.position
	for done+2*lookups <= len(row) && position>>3+8 <= len(plain) {
		window, start := binary.BigEndian.Uint64(plain[position>>3:])<<(position&7), done
		// An entry that holds no value moves nothing, so only the next round needs to test for it.
		for range lookups {
			entry := &p[window>>(64-pairBits)]
			window <<= entry.length & 63
			position += int(entry.length)
			*(*[2]uint16)(row[done:]) = entry.values
			done += int(entry.count)
		}
		if done == start {
			bits.position = position
			row[done] = uint16(bits.difference(t))
			position, done = bits.position, done+1
		}
	}
	bits.position = position
	return done
}
