// Package raster holds the samples of a decoded frame, and the limits on their number.
package raster

import (
	"encoding/binary"
	"image"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/resample"
)

// Limits on what a file may declare.
const (
	MaxSide       = 1<<16 - 1
	MaxPixels     = 1 << 27
	MaxFrames     = 4096
	MaxFilePixels = 1 << 31
)

// CheckSize refuses a number of frames of one size that is empty or beyond the limits.
func CheckSize(size image.Point, frames int) error {
	switch {
	case size.X < 1 || size.Y < 1 || frames < 1:
		return fault.New(fault.Corrupt, "the header gives %d frames of %d x %d pixels", frames, size.X, size.Y)
	case size.X > MaxSide || size.Y > MaxSide || size.X*size.Y > MaxPixels:
		return fault.New(fault.TooLarge, "%d x %d pixels; the limits are %d a side and %d a frame", size.X, size.Y, MaxSide, MaxPixels)
	case frames > MaxFrames || size.X*size.Y*frames > MaxFilePixels:
		return fault.New(fault.TooLarge, "%d frames of %d x %d pixels; the limits are %d frames and %d pixels a file",
			frames, size.X, size.Y, MaxFrames, MaxFilePixels)
	}
	return nil
}

// Shape is the size of a frame and the number of samples in a pixel.
type Shape struct {
	Size     image.Point
	Channels int
}

// Samples is the number of samples in the frame.
func (s Shape) Samples() int { return s.Size.X * s.Size.Y * s.Channels }

// Match refuses a codestream whose own shape differs from s, which its container gave.
func (s Shape) Match(codestream Shape) error {
	if codestream != s {
		return fault.New(fault.SizeMismatch, "the header gives %d x %d x %d samples, but the codestream %d x %d x %d",
			s.Size.X, s.Size.Y, s.Channels, codestream.Size.X, codestream.Size.Y, codestream.Channels)
	}
	return nil
}

// Raster is a decoded frame: rows of pixels, their samples side by side and little endian.
type Raster struct {
	Shape
	// Bytes is the width of a sample: 1, 2 or 4.
	Bytes  int
	Stride int
	// Pix may be part of the file itself.
	Pix []byte
	// Bits is the precision that the codec worked at, and Signed says whether it knew of a sign.
	Bits   int
	Signed bool
	// Lossy says that samples may stray outside the range of the original.
	Lossy bool
	// Reduction says how the codec shrank the frame to Size.
	Reduction resample.Reduction
	// Bias is the amount by which that raised the samples, on average.
	Bias float64
}

// New returns a raster of zeros, with samples just wide enough for bits.
func New(shape Shape, bits int) *Raster {
	return Wrap(shape, bits, make([]byte, shape.Samples()*((bits+7)/8)))
}

// Wrap returns a raster whose rows lie in pix with no gap between them.
func Wrap(shape Shape, bits int, pix []byte) *Raster {
	width := (bits + 7) / 8
	return &Raster{Shape: shape, Bytes: width, Bits: bits, Stride: shape.Size.X * shape.Channels * width, Pix: pix}
}

// Row returns the bytes of row y.
func (r *Raster) Row(y int) []byte { return r.Pix[y*r.Stride:][:r.Size.X*r.Channels*r.Bytes] }

// Sample returns sample i of a row, without sign.
func (r *Raster) Sample(row []byte, i int) uint32 {
	switch r.Bytes {
	case 1:
		return uint32(row[i])
	case 2:
		return uint32(binary.LittleEndian.Uint16(row[2*i:]))
	}
	return binary.LittleEndian.Uint32(row[4*i:])
}

// Set writes sample i of a row whose samples are one or two bytes wide.
func (r *Raster) Set(row []byte, i int, sample uint16) {
	if r.Bytes == 1 {
		row[i] = byte(sample)
	} else {
		binary.LittleEndian.PutUint16(row[2*i:], sample)
	}
}

// FromPlanes returns the raster of samples that are stored one whole channel after another.
func FromPlanes(shape Shape, bits int, planes []byte) *Raster {
	if shape.Channels == 1 {
		return Wrap(shape, bits, planes)
	}
	r, pixels := New(shape, bits), shape.Size.X*shape.Size.Y
	for channel := range r.Channels {
		for i := range pixels {
			copy(r.Pix[(i*r.Channels+channel)*r.Bytes:][:r.Bytes], planes[(channel*pixels+i)*r.Bytes:])
		}
	}
	return r
}

// SetRow writes all samples of row y, which are one or two bytes wide.
func (r *Raster) SetRow(y int, samples []uint16) {
	row := r.Row(y)
	if r.Bytes == 1 {
		for i, sample := range samples {
			row[i] = byte(sample)
		}
		return
	}
	for x := 0; x+4 <= len(samples); x += 4 { // compiled to one move
		four := samples[x : x+4 : x+4]
		binary.LittleEndian.PutUint64(row[2*x:2*x+8:2*x+8], uint64(four[0])|uint64(four[1])<<16|uint64(four[2])<<32|uint64(four[3])<<48)
	}
	for x := len(samples) &^ 3; x < len(samples); x++ {
		binary.LittleEndian.PutUint16(row[2*x:], samples[x])
	}
}
