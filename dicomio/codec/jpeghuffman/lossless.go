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
	grey := greyReader{pairs: newPairTable(s.dc[0])}
	defer grey.running.Wait()
	row, above := make([]uint16, size.X*channels), make([]uint16, size.X*channels)
	return s.eachUnit(size.Y, d.interval/size.X, func(y int, restarted bool) {
		if channels == 1 {
			if y == 0 && d.interval == 0 {
				grey.scout(s.bits.plain, size.X*size.Y, worthwhileParts(s.bits.plain, d.threads))
			}
			grey.read(&s.bits, row)
		} else {
			for i := range row {
				row[i] = uint16(s.bits.difference(s.dc[i%channels]))
			}
		}
		predictor := s.predictor
		if restarted { // H.1.2.1: the first row follows its left neighbour, from mid-grey
			predictor = 1
			for channel := range channels {
				above[channel] = 1 << (d.dst.Bits - s.pointTransform - 1)
			}
		}
		if d.dst.Channels == 1 && d.dst.Bytes == 2 && s.predictor == 1 && s.pointTransform == 0 {
			accumulate(d.dst.Row(y), row, above[0])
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
// grey, more than 8 bits, predicted from the left, and with no point transform.
func accumulate(dst []byte, differences []uint16, sample uint16) {
	for x := 0; x+4 <= len(differences); x += 4 {
		four, pixels := differences[x:x+4:x+4], dst[2*x:2*x+8:2*x+8]
		a := sample + four[0]
		b := a + four[1]
		c := b + four[2]
		sample = c + four[3]
		binary.LittleEndian.PutUint64(pixels, uint64(a)|uint64(b)<<16|uint64(c)<<32|uint64(sample)<<48)
	}
	for x := len(differences) &^ 3; x < len(differences); x++ {
		sample += differences[x]
		binary.LittleEndian.PutUint16(dst[2*x:], sample)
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
