// Package native reads uncompressed DICOM pixel data (PS3.5 8.1 and 8.2).
package native

import (
	"slices"

	"github.com/currimae/currimae/dicomio/raster"
)

// Layout says how the samples of a frame are stored.
type Layout struct {
	// Bits is Bits Allocated: 1, 8, 16 or 32.
	Bits   int
	Planar bool
	// HalfChroma says that two pixels of a row share their colour, as in YBR_FULL_422.
	HalfChroma bool
	// Swap is the length of the groups of bytes that are in big-endian order, or 0.
	Swap int
}

// FrameBits is the room that one frame takes. Frames follow each other with no padding.
func (l Layout) FrameBits(shape raster.Shape) int {
	if l.HalfChroma {
		shape.Channels = 2
	}
	return shape.Samples() * l.Bits
}

// Decode returns one frame of pixels, which must hold it. The usual layout is not copied.
func (l Layout) Decode(pixels []byte, shape raster.Shape, frame int) *raster.Raster {
	start := frame * l.FrameBits(shape)
	from, to := start/8, (start+l.FrameBits(shape)+7)/8
	data := pixels[from:to]
	if l.Swap > 1 {
		before := from % l.Swap
		data = slices.Clone(pixels[from-before : min(to+l.Swap-1, len(pixels))])
		for group := range slices.Chunk(data, l.Swap) {
			slices.Reverse(group)
		}
		data = data[before:][:to-from]
	}
	switch {
	case l.Bits == 1:
		dst := raster.New(shape, 1)
		for i := range dst.Pix {
			bit := start%8 + i
			dst.Pix[i] = data[bit/8] >> (bit % 8) & 1
		}
		return dst
	case l.HalfChroma:
		dst := raster.New(shape, l.Bits)
		for pair := range shape.Samples() / 6 {
			// PS3.3 C.7.6.3.1.2: a pair is stored as Y, Y, Cb, Cr.
			for i, source := range [6]int{0, 2, 3, 1, 2, 3} {
				copy(dst.Pix[(6*pair+i)*dst.Bytes:][:dst.Bytes], data[(4*pair+source)*dst.Bytes:])
			}
		}
		return dst
	case l.Planar:
		return raster.FromPlanes(shape, l.Bits, data)
	}
	return raster.Wrap(shape, l.Bits, data)
}
