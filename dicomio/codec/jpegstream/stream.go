// Package jpegstream splits a JPEG (ITU-T T.81) or JPEG-LS (T.87) stream into its segments, so that
// its size, its kind and its completeness are known before any decoder sees it.
package jpegstream

import (
	"bytes"
	"encoding/binary"
	"image"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
)

// Signature opens every stream.
const Signature = "\xff\xd8\xff"

// Markers, by their second byte (T.81 table B.1).
const (
	Baseline        = 0xc0
	Extended        = 0xc1
	Progressive     = 0xc2
	Lossless        = 0xc3
	HuffmanTables   = 0xc4
	FirstRestart    = 0xd0
	StartOfScan     = 0xda
	QuantiserTables = 0xdb
	RestartInterval = 0xdd
	JPEGLS          = 0xf7

	arithmeticTables = 0xcc
	lastFrameMarker  = 0xcf
	lastRestart      = 0xd7
	startOfImage     = 0xd8
	endOfImage       = 0xd9
	appJFIF          = 0xe0
	appExif          = 0xe1
	appAdobe         = 0xee
)

const (
	// maxScans bounds the work of a progressive file, each of whose scans visits every block.
	maxScans    = 64
	maxSegments = 4096
)

// Colour is what a stream says of its three components.
type Colour int

// The colour spaces.
const (
	Unstated Colour = iota
	RGB
	YCbCr
)

// Segment is one marker with its parameters.
type Segment struct {
	Marker byte
	Body   []byte
	// Coded is the entropy-coded data that follows the header of a scan.
	Coded []byte
}

// Component is one entry of the frame header.
type Component struct{ ID, Sampling, Quantiser byte }

// Stream is a complete image, from its start marker to its end marker.
type Stream struct {
	raster.Shape
	// Process is the marker of the frame header, such as Baseline.
	Process    byte
	Bits       int
	Components []Component
	Colour     Colour
	// Exif is the TIFF structure of the Exif segment, if there is one.
	Exif     []byte
	Segments []Segment
	// Data holds the stream without whatever follows it.
	Data []byte
}

var errCut = fault.New(fault.Truncated, "the JPEG ends before its end marker")

// Parse checks the structure of the stream at the start of data.
func Parse(data []byte) (*Stream, error) {
	if !bytes.HasPrefix(data, []byte(Signature)) {
		return nil, fault.New(fault.CorruptPixels, "no JPEG start marker")
	}
	s, scans := new(Stream), 0
	for rest := data[2:]; ; {
		rest = rest[s.nextMarker(rest):]
		if len(rest) >= 2 && rest[1] == endOfImage {
			s.Data = data[:len(data)-len(rest)+2]
			break
		}
		if len(rest) < 4 {
			return nil, errCut
		}
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || rest[1] == startOfImage {
			return nil, fault.New(fault.CorruptPixels, "a malformed JPEG segment")
		}
		if end > len(rest) {
			return nil, errCut
		}
		segment := Segment{Marker: rest[1], Body: rest[4:end]}
		rest = rest[end:]
		if err := s.note(segment); err != nil {
			return nil, err
		}
		if segment.Marker == StartOfScan {
			segment.Coded = rest[:s.nextMarker(rest)]
			rest = rest[len(segment.Coded):]
			scans++
		}
		if s.Segments = append(s.Segments, segment); scans > maxScans || len(s.Segments) > maxSegments {
			return nil, fault.New(fault.TooLarge, "a JPEG may hold %d scans and %d segments", maxScans, maxSegments)
		}
	}
	if scans == 0 {
		return nil, fault.New(fault.CorruptPixels, "the JPEG holds no scan")
	}
	return s, nil
}

// nextMarker returns the position of the first marker that is no restart, or the length of data.
func (s *Stream) nextMarker(data []byte) int {
	least := byte(1)
	if s.Process == JPEGLS {
		least = 0x80 // T.87 A.1 stuffs a bit, not a byte
	}
	for at := 0; ; at++ {
		gap := bytes.IndexByte(data[at:], 0xff)
		if at += gap; gap < 0 || at+1 == len(data) {
			return len(data)
		}
		if code := data[at+1]; code >= least && code != 0xff && (code < FirstRestart || code > lastRestart) {
			return at
		}
	}
}

// note records what a segment says about the whole image.
func (s *Stream) note(segment Segment) error {
	switch marker, body := segment.Marker, segment.Body; {
	case marker == JPEGLS || (marker >= Baseline && marker <= Lossless):
		return s.readFrameHeader(segment)
	case marker > HuffmanTables && marker <= lastFrameMarker && marker != arithmeticTables:
		return fault.New(fault.Unsupported, "hierarchical and arithmetic JPEG are not read")
	case marker == StartOfScan && s.Process == 0:
		return fault.New(fault.CorruptPixels, "a JPEG scan comes before the frame header")
	case marker == appJFIF && bytes.HasPrefix(body, []byte("JFIF\x00")) && s.Colour == Unstated:
		s.Colour = YCbCr
	case marker == appAdobe && bytes.HasPrefix(body, []byte("Adobe")) && len(body) >= 12:
		if s.Colour = YCbCr; body[11] == 0 {
			s.Colour = RGB
		}
	case marker == appExif && bytes.HasPrefix(body, []byte("Exif\x00\x00")) && s.Exif == nil:
		s.Exif = body[6:]
	}
	return nil
}

// readFrameHeader follows T.81 B.2.2.
func (s *Stream) readFrameHeader(segment Segment) error {
	body := segment.Body
	if s.Process != 0 || len(body) < 6 || len(body) != 6+3*int(body[5]) || body[0] < 2 || body[0] > 16 {
		return fault.New(fault.CorruptPixels, "a malformed JPEG frame header")
	}
	s.Process, s.Bits, s.Channels = segment.Marker, int(body[0]), int(body[5])
	s.Size = image.Pt(int(binary.BigEndian.Uint16(body[3:])), int(binary.BigEndian.Uint16(body[1:])))
	if s.Channels != 1 && s.Channels != 3 {
		return fault.New(fault.Unsupported, "a JPEG of %d components is not read", s.Channels)
	}
	var names []byte
	for entry := body[6:]; len(entry) > 0; entry = entry[3:] {
		s.Components, names = append(s.Components, Component{entry[0], entry[1], entry[2]}), append(names, entry[0])
	}
	if string(names) == "RGB" {
		s.Colour = RGB
	}
	return raster.CheckSize(s.Size, 1)
}
