package png

// #cgo pkg-config: libdeflate
// #include <libdeflate.h>
import "C"

import (
	"bytes"
	"image/png"
	"unsafe"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
)

// Decode returns the grey or RGB samples, without alpha.
func (f *File) Decode() (*raster.Raster, error) {
	if !f.plain {
		return f.decodeInGo()
	}
	pixelBytes := f.Channels * f.Bits / 8
	stride := 1 + f.Size.X*pixelBytes // a row starts with the number of its filter
	rows := make([]byte, stride*f.Size.Y)
	if err := inflate(rows, bytes.Join(f.compressed, nil)); err != nil {
		return nil, err
	}
	if err := unfilter(rows, stride, pixelBytes); err != nil {
		return nil, err
	}
	return raster.FromBigEndian(f.Shape, f.Bits, rows[1:], stride), nil
}

func (f *File) decodeInGo() (*raster.Raster, error) {
	img, err := png.Decode(bytes.NewReader(f.data))
	if err != nil {
		return nil, fault.New(fault.CorruptPixels, "%v", err)
	}
	r, err := raster.FromImage(img)
	if err == nil && f.grey && r.Channels == 3 { // image/png makes grey with alpha into colour
		r = r.FirstChannel()
	}
	return r, err
}

// inflate fills dst, exactly, from a zlib stream.
func inflate(dst, compressed []byte) error {
	inflater := C.libdeflate_alloc_decompressor()
	if inflater == nil {
		return fault.New(fault.DecoderFailed, "PNG: out of memory")
	}
	defer C.libdeflate_free_decompressor(inflater)
	if C.libdeflate_zlib_decompress(inflater, unsafe.Pointer(&compressed[0]), C.size_t(len(compressed)),
		unsafe.Pointer(&dst[0]), C.size_t(len(dst)), nil) != C.LIBDEFLATE_SUCCESS {
		return fault.New(fault.CorruptPixels, "the PNG's compressed data is damaged or of the wrong size")
	}
	return nil
}
