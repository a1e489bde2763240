// Package jpeghuffman decodes the two kinds of JPEG (ITU-T T.81) that libjpeg-turbo 2 lacks:
// lossless, and sequential with 12 bits.
package jpeghuffman

import (
	"encoding/binary"
	"slices"

	"github.com/currimae/currimae/dicomio/codec/jpegstream"
	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
)

var (
	errHeader = fault.New(fault.CorruptPixels, "a malformed JPEG table or scan header")
	errData   = fault.New(fault.CorruptPixels, "the JPEG's coded data is damaged or incomplete")
)

// decoder holds the tables in force.
type decoder struct {
	stream     *jpegstream.Stream
	dc, ac     [4]*table
	quantisers [4][]float64
	interval   int
	threads    int
	done       [3]bool
	dst        *raster.Raster
}

// scan is a scan's header (T.81 B.2.3) and its data.
type scan struct {
	channels       []int
	dc, ac         []*table
	predictor      int
	pointTransform int
	bits           bitReader
}

// Decode returns the samples of a lossless stream, or of a grey sequential one, as they are stored.
// A lossless stream may use the given number of threads.
func Decode(stream *jpegstream.Stream, threads int) (*raster.Raster, error) {
	decodeScan, samplesPerBit := (*decoder).losslessScan, 1
	if stream.Process != jpegstream.Lossless {
		if stream.Process > jpegstream.Extended || stream.Channels != 1 || stream.Bits != 12 {
			return nil, fault.New(fault.Unsupported, "lossy JPEG is read with 8 bits, or with 12 if it is grey and not progressive")
		}
		decodeScan, samplesPerBit = (*decoder).sequentialScan, 32
	}
	if stream.Samples() > 8*len(stream.Data)*samplesPerBit {
		return nil, errData
	}
	d := &decoder{stream: stream, threads: threads, dst: raster.New(stream.Shape, stream.Bits)}
	for _, segment := range stream.Segments {
		var err error
		switch segment.Marker {
		case jpegstream.HuffmanTables:
			err = d.readHuffmanTables(segment.Body)
		case jpegstream.QuantiserTables:
			err = d.readQuantisers(segment.Body)
		case jpegstream.RestartInterval:
			if len(segment.Body) != 2 {
				return nil, errHeader
			}
			d.interval = int(binary.BigEndian.Uint16(segment.Body))
		case jpegstream.StartOfScan:
			var s *scan
			if s, err = d.readScanHeader(segment); err == nil {
				err = decodeScan(d, s)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if slices.Contains(d.done[:stream.Channels], false) {
		return nil, errData
	}
	return d.dst, nil
}

// readHuffmanTables follows T.81 B.2.4.2.
func (d *decoder) readHuffmanTables(body []byte) (err error) {
	for len(body) > 0 && err == nil {
		switch class, slot := body[0]>>4, body[0]&15; {
		case class > 1 || slot > 3:
			return errHeader
		case class == 0:
			d.dc[slot], body, err = readTable(body[1:])
		default:
			d.ac[slot], body, err = readTable(body[1:])
		}
	}
	return err
}

// readQuantisers follows T.81 B.2.4.1.
func (d *decoder) readQuantisers(body []byte) error {
	for len(body) > 0 {
		width, slot := int(body[0]>>4)+1, body[0]&15
		if body = body[1:]; width > 2 || slot > 3 || len(body) < 64*width {
			return errHeader
		}
		steps := make([]float64, 64)
		for i := range 64 * width {
			steps[i/width] = 256*steps[i/width] + float64(body[i])
		}
		d.quantisers[slot], body = steps, body[64*width:]
	}
	return nil
}

func (d *decoder) readScanHeader(segment jpegstream.Segment) (*scan, error) {
	body := segment.Body
	if len(body) < 6 || len(body) != 4+2*int(body[0]) {
		return nil, errHeader
	}
	s := &scan{predictor: int(body[len(body)-3]), pointTransform: int(body[len(body)-1] & 15), bits: bitReader{coded: segment.Coded}}
	for entry := range slices.Chunk(body[1:len(body)-3], 2) {
		channel := slices.IndexFunc(d.stream.Components, func(c jpegstream.Component) bool { return c.ID == entry[0] })
		dc, ac := entry[1]>>4, entry[1]&15
		if channel < 0 || d.done[channel] || dc > 3 || ac > 3 || d.dc[dc] == nil {
			return nil, errHeader
		}
		if d.stream.Channels > 1 && d.stream.Components[channel].Sampling != 0x11 {
			return nil, fault.New(fault.Unsupported, "lossless JPEG with subsampled colour is not read")
		}
		d.done[channel] = true
		s.channels, s.dc, s.ac = append(s.channels, channel), append(s.dc, d.dc[dc]), append(s.ac, d.ac[ac])
	}
	return s, nil
}

// eachUnit calls decode for each of count units, with a restart after every interval of them, or none for 0.
func (s *scan) eachUnit(count, interval int, decode func(unit int, restarted bool)) error {
	for unit := range count {
		restart := unit == 0 || (interval > 0 && unit%interval == 0)
		if restart {
			if !s.bits.finished() {
				return errData
			}
			s.bits.nextInterval()
		}
		if decode(unit, restart); s.bits.failed() {
			return errData
		}
	}
	if !s.bits.finished() || len(s.bits.coded) > 2 { // one restart marker may trail, but no data
		return errData
	}
	return nil
}
