package jpeg2000

import (
	"bytes"
	"encoding/binary"
	"image"
	"slices"
	"sync"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
)

// The two ways in which a frame can start: as a codestream, or wrapped in the boxes of a JP2 file.
const (
	Signature    = "\xff\x4f\xff\x51"
	BoxSignature = "\x00\x00\x00\x0cjP  "
)

// Markers (ITU-T T.800 table A.2).
const (
	markerSIZ = 0xff51
	markerCOD = 0xff52
	markerCOC = 0xff53
	markerSOT = 0xff90
	markerSOD = 0xff93
	markerEOC = 0xffd9
)

// maxTiles bounds what OpenJPEG allocates, some kilobytes a tile, before it reads any data.
const maxTiles = 8192

const maxLevels = 32

var (
	errHeader = fault.New(fault.CorruptPixels, "a malformed JPEG 2000 header")
	errCut    = fault.New(fault.CorruptPixels, "the JPEG 2000 codestream is incomplete")
)

// Header describes a codestream whose structure is whole and whose demands are in proportion to its size.
type Header struct {
	raster.Shape
	Bits   int
	Signed bool
	// ColourTransform says that decoding turns the components back into RGB.
	ColourTransform bool
	// Reversible says that the wavelet is the 5/3 of integers.
	Reversible bool
	// HighThroughput says that some code-blocks are HTJ2K.
	HighThroughput bool
	// Halvings is the number of times that the image can be halved on a grid that starts at its corner.
	Halvings int

	data   []byte
	tile   image.Point
	tiles  int
	layers int
	// levels is the least number of wavelet levels in any tile, and lastPart the place of the last tile-part.
	levels, lastPart int
	thumbnail        func() (*raster.Raster, error)
}

// Parse checks the headers of a codestream, and that each of its tiles is present.
func Parse(data []byte) (*Header, error) {
	data, err := unwrap(data)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(data, []byte(Signature)) {
		return nil, errHeader
	}
	h := &Header{data: data, levels: maxLevels}
	h.thumbnail = sync.OnceValues(h.checkPackets)
	rest, err := h.readSegments(data[2:], markerSOT)
	if err != nil {
		return nil, err
	}
	if h.layers == 0 {
		return nil, errHeader
	}
	return h, h.readTileParts(rest)
}

// unwrap returns the codestream box of a JP2 file (T.800 I.4), which DICOM forbids and devices write.
func unwrap(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte(BoxSignature)) {
		return data, nil
	}
	for len(data) >= 8 {
		length, kind := int(binary.BigEndian.Uint32(data)), string(data[4:8])
		switch {
		case kind == "jp2c" && length == 1 && len(data) >= 16:
			return data[16:], nil
		case kind == "jp2c":
			return data[8:], nil
		case kind == "pclr":
			return nil, fault.New(fault.Unsupported, "JPEG 2000 with a palette box is not read")
		case kind == "jp2h": // holds further boxes
			length = 8
		case length < 8 || length > len(data):
			return nil, errHeader
		}
		data = data[length:]
	}
	return nil, errCut
}

// readSegments reads a main or a tile-part header, and returns data from the marker that ends it.
func (h *Header) readSegments(data []byte, end uint16) ([]byte, error) {
	for len(data) >= 4 {
		marker, length := binary.BigEndian.Uint16(data), 2+int(binary.BigEndian.Uint16(data[2:]))
		if marker == end {
			return data, nil
		}
		if marker < 0xff00 || length < 4 || length > len(data) {
			return nil, errHeader
		}
		var err error
		switch body := data[4:length]; marker {
		case markerSIZ:
			err = h.readSize(body)
		case markerCOD:
			err = h.readCodingStyle(body)
		case markerCOC:
			if h.Halvings = 0; len(body) < 2 {
				return nil, errHeader
			}
			err = h.readComponentStyle(body[2:], body[1])
		}
		if err != nil {
			return nil, err
		}
		data = data[length:]
	}
	return nil, errCut
}

// readSize follows T.800 A.5.1.
func (h *Header) readSize(body []byte) error {
	if h.tiles != 0 || len(body) < 39 || len(body) != 36+3*int(binary.BigEndian.Uint16(body[34:])) {
		return errHeader
	}
	point := func(at int) image.Point {
		return image.Pt(int(binary.BigEndian.Uint32(body[at:])), int(binary.BigEndian.Uint32(body[at+4:])))
	}
	end, origin, tile, tileOrigin := point(2), point(10), point(18), point(26)
	h.Shape = raster.Shape{Size: end.Sub(origin), Channels: (len(body) - 36) / 3}
	h.Bits, h.Signed = int(body[36]&0x7f)+1, body[36]&0x80 != 0
	if !origin.In(image.Rectangle{Min: tileOrigin, Max: tileOrigin.Add(tile)}) || h.Size.X < 1 || h.Size.Y < 1 {
		return errHeader
	}
	if err := raster.CheckSize(h.Size, 1); err != nil {
		return err
	}
	for component := range slices.Chunk(body[36:], 3) {
		if h.Channels == 2 || h.Channels > 3 || h.Bits > 16 || !bytes.Equal(component, []byte{body[36], 1, 1}) {
			return fault.New(fault.Unsupported, "JPEG 2000 is read with one or three components, of one size and up to 16 bits")
		}
	}
	covered := end.Sub(tileOrigin)
	h.tiles = ceilDiv(covered.X, tile.X) * ceilDiv(covered.Y, tile.Y)
	h.tile = image.Pt(min(tile.X, h.Size.X), min(tile.Y, h.Size.Y))
	if h.tiles > maxTiles {
		return fault.New(fault.TooLarge, "%d JPEG 2000 tiles; the limit is %d", h.tiles, maxTiles)
	}
	// At a tile's edge the wavelet is mirrored, which a resize of the reduced image would not know.
	if h.tiles == 1 && origin == (image.Point{}) {
		h.Halvings = maxLevels
	}
	return nil
}

// readCodingStyle follows T.800 A.6.1.
func (h *Header) readCodingStyle(body []byte) error {
	if len(body) < 10 {
		return errHeader
	}
	if h.layers != 0 { // a tile's own style
		h.Halvings = 0
		if h.ColourTransform != (body[4] != 0) {
			return fault.New(fault.Unsupported, "JPEG 2000 tiles that differ in their colour transform are not read")
		}
	}
	h.layers = max(h.layers, int(binary.BigEndian.Uint16(body[2:])))
	h.ColourTransform, h.Reversible = body[4] != 0, body[9] == 1
	h.Halvings = min(h.Halvings, int(body[5]))
	return h.readComponentStyle(body[5:], body[0])
}

// readComponentStyle refuses divisions so fine that OpenJPEG's record of them would dwarf the image.
func (h *Header) readComponentStyle(style []byte, flags byte) error {
	if len(style) < 5 || style[0] > maxLevels || style[1] > 8 || style[2] > 8 {
		return errHeader
	}
	levels, precincts := int(style[0]), style[5:]
	h.levels, h.HighThroughput = min(h.levels, levels), h.HighThroughput || style[3]&0x40 != 0
	if flags&1 == 0 {
		precincts = bytes.Repeat([]byte{0xff}, levels+1)
	}
	if len(precincts) != levels+1 {
		return errHeader
	}
	blocks, packets := 0, 0
	for resolution, exponents := range precincts {
		cells := func(x, y int) int {
			return ceilDiv(h.tile.X, 1<<(x+levels-resolution)) * ceilDiv(h.tile.Y, 1<<(y+levels-resolution))
		}
		x, y := int(exponents&15), int(exponents>>4)
		packets += cells(x, y) * h.layers
		blocks += cells(min(x, int(style[1])+2), min(y, int(style[2])+2))
	}
	if packets > len(h.data) { // each takes a byte at the least
		return errCut
	}
	if blocks > 1<<16+h.tile.X*h.tile.Y/128 {
		return fault.New(fault.TooLarge, "the JPEG 2000 image is cut into %d code-blocks, too many for its size", blocks)
	}
	return nil
}

// readTileParts follows T.800 A.4.2. OpenJPEG would leave a missing tile black.
func (h *Header) readTileParts(data []byte) error {
	seen, declared := make([]int, h.tiles), make([]int, h.tiles)
	for len(data) >= 14 && binary.BigEndian.Uint16(data) == markerSOT {
		tile, length := int(binary.BigEndian.Uint16(data[4:])), int(binary.BigEndian.Uint32(data[6:]))
		if length == 0 { // the last part runs to the end marker
			length = bytes.LastIndex(data, []byte{markerEOC >> 8, markerEOC & 0xff})
		}
		if tile >= h.tiles || length < 12 || length+2 > len(data) {
			return errCut
		}
		if length > 12 {
			if _, err := h.readSegments(data[12:length+2], markerSOD); err != nil {
				return err
			}
		}
		seen[tile], declared[tile] = seen[tile]+1, max(declared[tile], int(data[11]))
		h.lastPart, data = len(h.data)-len(data), data[length:]
	}
	if len(data) < 2 || binary.BigEndian.Uint16(data) != markerEOC {
		return errCut
	}
	for tile, parts := range seen {
		if parts < max(declared[tile], 1) {
			return errCut
		}
	}
	h.data = h.data[:len(h.data)-len(data)+2]
	return nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
