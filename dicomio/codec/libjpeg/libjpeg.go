// Package libjpeg decodes 8-bit lossy JPEG with libjpeg-turbo.
package libjpeg

// #cgo pkg-config: libjpeg
// #include "decode.h"
import "C"

import (
	"image"

	"github.com/currimae/currimae/dicomio/codec/jpegstream"
	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
	"github.com/currimae/currimae/dicomio/resample"
)

const maxHalvings = 3

// fromMeans restores two pixels from their mean and the slope between the neighbouring means.
var fromMeans = []float64{-0.125, 0.125, 1, 1, 0.125, -0.125}

// Decode returns grey or RGB samples, halved in size up to the given number of times.
// Three components are converted from YCbCr if ycbcr is set.
func Decode(stream *jpegstream.Stream, ycbcr bool, halvings int) (*raster.Raster, error) {
	// Every block takes a bit at the least.
	if stream.Size.X*stream.Size.Y/64 > 8*len(stream.Data) {
		return nil, fault.New(fault.CorruptPixels, "the JPEG is too short for its size")
	}
	reduction := resample.Reduction{Halvings: min(halvings, maxHalvings), Taps: fromMeans}
	size := image.Pt(reduction.Length(stream.Size.X), reduction.Length(stream.Size.Y))
	dst := raster.New(raster.Shape{Size: size, Channels: stream.Channels}, 8)
	dst.Lossy, dst.Reduction = true, reduction
	job := C.jpeg_job{divisor: 1 << reduction.Halvings, width: C.int(size.X), height: C.int(size.Y), channels: C.int(dst.Channels)}
	if ycbcr {
		job.ycbcr = 1
	}
	if C.jpeg_job_run(&job, (*C.uchar)(&stream.Data[0]), C.size_t(len(stream.Data)), (*C.uchar)(&dst.Pix[0])) == 0 {
		return nil, fault.New(fault.CorruptPixels, "JPEG: %s", C.GoString(&job.message[0]))
	}
	return dst, nil
}
