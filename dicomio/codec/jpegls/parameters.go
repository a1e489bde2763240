// Package jpegls decodes the usual kind of JPEG-LS (ITU-T T.87): grey, lossless and in one piece.
// It exists for speed, as Debian's build of CharLS takes about twice as long. Package charls reads the rest.
package jpegls

import (
	"cmp"
	"encoding/binary"

	"github.com/currimae/currimae/dicomio/codec/jpegstream"
)

const presetParameters = 0xf8

// Scan is the one scan of a stream that this package can decode.
type Scan struct {
	stream     *jpegstream.Stream
	coded      []byte
	thresholds [3]int
	reset      int
}

// Find returns the scan of a stream, or nil if the stream is not of the usual kind.
func Find(stream *jpegstream.Stream) *Scan {
	if stream.Process != jpegstream.JPEGLS || stream.Channels != 1 || stream.Bits < 8 {
		return nil
	}
	white := 1<<stream.Bits - 1
	var preset [5]int // C.2.4.1.1: the greatest sample, three thresholds, and the reset; 0 is the default
	s := &Scan{stream: stream}
	for _, segment := range stream.Segments {
		switch body := segment.Body; {
		case s.coded != nil || segment.Marker == jpegstream.RestartInterval:
			return nil
		case segment.Marker == presetParameters:
			if len(body) != 11 || body[0] != 1 {
				return nil
			}
			for i := range preset {
				preset[i] = int(binary.BigEndian.Uint16(body[1+2*i:]))
			}
		case segment.Marker == jpegstream.StartOfScan:
			// C.2.3: no mapping table, loss, interleaving or point transform.
			if len(body) != 6 || body[0] != 1 || string(body[2:]) != "\x00\x00\x00\x00" {
				return nil
			}
			s.coded = segment.Coded
		}
	}
	factor := (min(white, 4095) + 128) / 256 // C.2.4.1.1.1
	s.thresholds = [3]int{cmp.Or(preset[1], factor+2), cmp.Or(preset[2], 4*factor+3), cmp.Or(preset[3], 17*factor+4)}
	s.reset = cmp.Or(preset[4], 64)
	t := s.thresholds
	if cmp.Or(preset[0], white) != white || t[0] > t[1] || t[1] > t[2] || t[2] > white || s.reset < 3 || s.reset > 255 {
		return nil
	}
	return s
}
