// Package png decodes PNG. Plain grey and colour files are inflated by libdeflate, which is
// several times faster than Go's inflater; palettes, interlacing and narrow samples go to image/png.
package png

import (
	"encoding/binary"
	"hash/crc32"
	"image"
	"slices"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
)

// Signature opens every file.
const Signature = "\x89PNG\r\n\x1a\n"

const (
	paletted = 3
	// maxGain is the most that Deflate can make of one byte.
	maxGain   = 1032
	maxChunks = 1 << 20
)

// channelsOf lists the colour types.
var channelsOf = map[byte]int{0: 1, 2: 3, paletted: 1, 4: 2, 6: 4}

// File is a PNG whose chunks are all present and have the right checksums.
type File struct {
	// Shape counts alpha as a channel.
	raster.Shape
	Bits int
	// Exif is the TIFF structure of the eXIf chunk, if there is one.
	Exif []byte

	plain, grey bool
	data        []byte
	compressed  [][]byte
}

// Parse checks the chunks of data, which starts with Signature.
func Parse(data []byte) (*File, error) {
	f, stored := &File{data: data}, 0
	rest := data[min(len(Signature), len(data)):]
	for index := range maxChunks {
		if len(rest) < 12 || int(binary.BigEndian.Uint32(rest)) > len(rest)-12 {
			return nil, fault.New(fault.Truncated, "the PNG ends before its last chunk")
		}
		end := 8 + int(binary.BigEndian.Uint32(rest))
		kind, body := string(rest[4:8]), rest[8:end]
		if crc32.ChecksumIEEE(rest[4:end]) != binary.BigEndian.Uint32(rest[end:]) || (kind == "IHDR") != (index == 0) {
			return nil, fault.New(fault.Corrupt, "a PNG chunk is damaged or out of place")
		}
		switch rest = rest[end+4:]; kind {
		case "IHDR":
			if err := f.readHeader(body); err != nil {
				return nil, err
			}
		case "IDAT":
			f.compressed, stored = append(f.compressed, body), stored+len(body)
		case "eXIf":
			f.Exif = body
		case "acTL":
			return nil, fault.New(fault.Unsupported, "animated PNG is not read")
		case "IEND":
			if f.Samples()*f.Bits/8 >= maxGain*stored {
				return nil, fault.New(fault.CorruptPixels, "the PNG holds too little data for its size")
			}
			return f, nil
		}
	}
	return nil, fault.New(fault.TooLarge, "the PNG has more than %d chunks", maxChunks)
}

func (f *File) readHeader(body []byte) error {
	if len(body) != 13 || !slices.Contains([]byte{1, 2, 4, 8, 16}, body[8]) || channelsOf[body[9]] == 0 || body[10] != 0 || body[11] != 0 {
		return fault.New(fault.Corrupt, "a malformed PNG header")
	}
	f.Size = image.Pt(int(binary.BigEndian.Uint32(body)), int(binary.BigEndian.Uint32(body[4:])))
	f.Bits, f.Channels = int(body[8]), channelsOf[body[9]]
	f.plain = f.Bits >= 8 && body[9] != paletted && body[12] == 0
	f.grey = body[9]&2 == 0
	return raster.CheckSize(f.Size, 1)
}

// Decoded is the shape that decoding may pass through: Go's decoder widens grey to colour.
func (f *File) Decoded() raster.Shape {
	if !f.plain {
		return raster.Shape{Size: f.Size, Channels: 3}
	}
	return f.Shape
}
