// Package rle decodes DICOM's run-length encoding (PS3.5 annex G).
package rle

import (
	"encoding/binary"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
)

const (
	headerBytes = 64
	// maxGain is that of two bytes that stand for 128.
	maxGain = 64
)

var errSegment = fault.New(fault.CorruptPixels, "an RLE segment is damaged or incomplete")

// Decode returns one frame, whose samples have 8, 16 or 32 bits.
func Decode(data []byte, shape raster.Shape, bits int) (*raster.Raster, error) {
	width := bits / 8
	segments := shape.Channels * width
	if len(data) < headerBytes || shape.Samples()*width > maxGain*len(data) {
		return nil, errSegment
	}
	if count := int(binary.LittleEndian.Uint32(data)); count != segments || count == 0 {
		return nil, fault.New(fault.SizeMismatch, "the RLE frame has %d segments, where the header calls for %d", count, segments)
	}
	dst := raster.New(shape, bits)
	for segment, end := segments-1, len(data); segment >= 0; segment-- {
		start := int(binary.LittleEndian.Uint32(data[4+4*segment:]))
		if start < headerBytes || start > end {
			return nil, errSegment
		}
		// G.2: a channel's most significant byte comes first.
		first := segment/width*width + width - 1 - segment%width
		if err := unpack(dst.Pix[first:], segments, data[start:end]); err != nil {
			return nil, err
		}
		end = start
	}
	return dst, nil
}

// unpack fills every step-th byte of dst from a segment (G.3.2).
func unpack(dst []byte, step int, segment []byte) error {
	surplus := 0
	for at := 0; at < len(dst) || len(segment) > 1; {
		if len(segment) < 2 {
			return errSegment
		}
		header := int(int8(segment[0]))
		count, advance, used := 1-header, 0, 2
		switch {
		case header == -128:
			count, used = 0, 1
		case header >= 0:
			count, advance, used = header+1, 1, header+2
		}
		if used > len(segment) {
			return errSegment
		}
		for from := 1; count > 0 && at < len(dst); count, from, at = count-1, from+advance, at+step {
			dst[at] = segment[from]
		}
		// Encoders pad a segment to an even length, before packing it or after.
		if surplus += count; surplus > 2 {
			return fault.New(fault.SizeMismatch, "an RLE segment holds more pixels than the header gives")
		}
		segment = segment[used:]
	}
	return nil
}
