// Package jpeg2000 decodes JPEG 2000 and High-Throughput JPEG 2000 with OpenJPEG.
package jpeg2000

// #cgo pkg-config: libopenjp2
// #include "decode.h"
import "C"

import (
	"bytes"
	"encoding/binary"
	"image"
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
	"github.com/currimae/currimae/dicomio/resample"
)

// The low-pass synthesis filters of the two wavelets, which follow from the lifting steps of T.800 F.3.8.
var (
	synthesis53 = []float64{0.5, 1, 0.5}
	synthesis97 = []float64{-0.091271763, -0.057543526, 0.591271763, 1.115087052, 0.591271763, -0.057543526, -0.091271763}
)

// biasPerHalving comes from the rounding in the 5/3 lifting steps: a quarter along each axis.
const biasPerHalving = 0.5

// Decode returns the samples, halved in size up to the given number of times.
func (h *Header) Decode(halvings, threads int) (*raster.Raster, error) {
	if _, err := h.Thumbnail(); err != nil {
		return nil, err
	}
	halvings = min(halvings, h.Halvings)
	decoded, err := decode(h.data, halvings, threads)
	if err != nil {
		return nil, err
	}
	defer C.opj_image_destroy(decoded)
	return h.samples(decoded, halvings)
}

func (h *Header) samples(decoded *C.opj_image_t, halvings int) (*raster.Raster, error) {
	reduction := resample.Reduction{Halvings: halvings, Taps: synthesis97}
	size := image.Pt(reduction.Length(h.Size.X), reduction.Length(h.Size.Y))
	// Two bytes keep the sign of a narrow sample, whatever the Bits Stored of the header.
	width := h.Bits
	if h.Signed {
		width = 16
	}
	dst := raster.New(raster.Shape{Size: size, Channels: h.Channels}, width)
	dst.Bits, dst.Signed, dst.Lossy, dst.Reduction = h.Bits, h.Signed, !h.Reversible, reduction
	if h.Reversible {
		dst.Reduction.Taps, dst.Bias = synthesis53, biasPerHalving*float64(reduction.Halvings)
	}
	if int(decoded.numcomps) != h.Channels {
		return nil, errHeader
	}
	for channel, component := range unsafe.Slice(decoded.comps, h.Channels) {
		if component.data == nil || image.Pt(int(component.w), int(component.h)) != size {
			return nil, errCut
		}
		for i, sample := range unsafe.Slice(component.data, size.X*size.Y) {
			dst.Set(dst.Pix, i*h.Channels+channel, uint16(sample))
		}
	}
	return dst, nil
}

func decode(data []byte, halvings, threads int) (*C.opj_image_t, error) {
	var message [C.J2K_MESSAGE_SIZE]C.char
	decoded := C.j2k_decode((*C.uchar)(&data[0]), C.size_t(len(data)), C.int(halvings), C.int(threads), &message[0])
	if decoded == nil {
		return nil, fault.New(fault.CorruptPixels, "JPEG 2000: %s", strings.TrimSpace(C.GoString(&message[0])))
	}
	return decoded, nil
}

// Thumbnail returns the smallest picture that the codestream holds, or nil if Halvings is 0.
// Decode has to make it anyway.
func (h *Header) Thumbnail() (*raster.Raster, error) { return h.thumbnail() }

// checkPackets finds a codestream that was cut between two packets. Beyond the end OpenJPEG reads
// zeros, which mean empty packets, and returns a blurred picture. So this decodes a thumbnail with ones
// put there, which no packet header can hold and which a whole codestream never reaches.
func (h *Header) checkPackets() (*raster.Raster, error) {
	end := len(h.data) - 2
	probe := slices.Concat(h.data[:end], bytes.Repeat([]byte{0xff, 0x7f}, 16), h.data[end:])
	binary.BigEndian.PutUint32(probe[h.lastPart+6:], uint32(len(probe)-2-h.lastPart))
	halvings := min(h.levels, bits.Len(uint(min(h.Size.X, h.Size.Y)))-1)
	thumbnail, err := decode(probe, halvings, 1)
	if err != nil { // OpenJPEG's words may be about the ones
		return nil, fault.New(fault.CorruptPixels, "the JPEG 2000 codestream is damaged or incomplete")
	}
	defer C.opj_image_destroy(thumbnail)
	if h.Halvings == 0 {
		return nil, nil
	}
	return h.samples(thumbnail, halvings)
}
