// Package charls decodes JPEG-LS (ITU-T T.87) with CharLS.
package charls

// #cgo pkg-config: charls
// #include <charls/charls.h>
import "C"

import (
	"image"
	"runtime"
	"unsafe"

	"github.com/currimae/currimae/dicomio/codec/jpegstream"
	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
)

// Decode returns the samples of a JPEG-LS stream as they are stored.
func Decode(stream *jpegstream.Stream) (*raster.Raster, error) {
	decoder := C.charls_jpegls_decoder_create()
	if decoder == nil {
		return nil, fault.New(fault.DecoderFailed, "JPEG-LS: out of memory")
	}
	var pinned runtime.Pinner // CharLS keeps the address of the source between calls
	defer pinned.Unpin()
	defer C.charls_jpegls_decoder_destroy(decoder)
	pinned.Pin(&stream.Data[0])

	var (
		info       C.charls_frame_info
		interleave C.charls_interleave_mode
		near       C.int32_t
	)
	if err := firstFailure(
		func() status {
			return C.charls_jpegls_decoder_set_source_buffer(decoder, unsafe.Pointer(&stream.Data[0]), C.size_t(len(stream.Data)))
		},
		func() status { return C.charls_jpegls_decoder_read_header(decoder) },
		func() status { return C.charls_jpegls_decoder_get_frame_info(decoder, &info) },
		func() status { return C.charls_jpegls_decoder_get_interleave_mode(decoder, &interleave) },
		func() status { return C.charls_jpegls_decoder_get_near_lossless(decoder, 0, &near) },
	); err != nil {
		return nil, err
	}
	if err := stream.Match(raster.Shape{Size: image.Pt(int(info.width), int(info.height)), Channels: int(info.component_count)}); err != nil {
		return nil, err
	}
	dst := raster.New(stream.Shape, int(info.bits_per_sample))
	if err := firstFailure(func() status {
		return C.charls_jpegls_decoder_decode_to_buffer(decoder, unsafe.Pointer(&dst.Pix[0]), C.size_t(len(dst.Pix)), 0)
	}); err != nil {
		return nil, err
	}
	if interleave == C.CHARLS_INTERLEAVE_MODE_NONE {
		dst = raster.FromPlanes(dst.Shape, dst.Bits, dst.Pix)
	}
	dst.Lossy = near > 0
	return dst, nil
}

type status = C.charls_jpegls_errc

func firstFailure(calls ...func() status) error {
	for _, call := range calls {
		if result := call(); result != C.CHARLS_JPEGLS_ERRC_SUCCESS {
			return fault.New(fault.CorruptPixels, "JPEG-LS: %s", C.GoString(C.charls_get_error_message(result)))
		}
	}
	return nil
}
