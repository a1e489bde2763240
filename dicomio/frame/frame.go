// Package frame takes one frame from its encoded bytes to the picture that is asked for.
package frame

import (
	"github.com/currimae/currimae/dicomio/codec/bmp"
	"github.com/currimae/currimae/dicomio/codec/charls"
	"github.com/currimae/currimae/dicomio/codec/jpeg2000"
	"github.com/currimae/currimae/dicomio/codec/jpeghuffman"
	"github.com/currimae/currimae/dicomio/codec/jpegls"
	"github.com/currimae/currimae/dicomio/codec/jpegstream"
	"github.com/currimae/currimae/dicomio/codec/libjpeg"
	"github.com/currimae/currimae/dicomio/codec/native"
	"github.com/currimae/currimae/dicomio/codec/png"
	"github.com/currimae/currimae/dicomio/codec/rle"
	"github.com/currimae/currimae/dicomio/codec/tiff"
	"github.com/currimae/currimae/dicomio/raster"
	"github.com/currimae/currimae/dicomio/tone"
)

// Codec is the encoding of a frame.
type Codec int

// The codecs.
const (
	Native Codec = iota
	RLE
	// JPEG covers the lossy and lossless kinds and JPEG-LS, which their own headers tell apart.
	JPEG
	JPEG2000
	PNG
	TIFF
	BMP
)

// Frame says how to decode and display one picture.
type Frame struct {
	Codec Codec
	// Shape is as stored. A file that is not DICOM may give more channels than it has.
	raster.Shape
	// Layout describes Native samples, and the bits of RLE ones.
	Layout native.Layout
	// Index is the number of a Native frame within its data, or the offset of a TIFF page.
	Index int
	// DICOM says that Tone applies and that the codestream must have Shape. Other files speak for themselves.
	DICOM       bool
	Tone        tone.Mapping
	Orientation raster.Orientation
}

// Memory is an upper estimate of what decoding the frame at full size needs, in bytes.
// It allows for the copies that are made of dataBytes of encoded data.
func (f *Frame) Memory(dataBytes int) int64 {
	const (
		// fixed covers tables, and the buffers of a resize to 512 pixels.
		fixed       = 4 << 20
		perRowOrCol = 640
	)
	perSample := map[Codec]int{RLE: f.Layout.Bits / 8, JPEG: 4, JPEG2000: 14, PNG: 8, TIFF: 9, BMP: 3}[f.Codec]
	if f.Codec == Native && (f.Channels > 1 || f.Layout.Swap > 1 || f.Layout.Bits == 1) {
		perSample = 2 * max(f.Layout.Bits/8, 1)
	}
	if !f.Orientation.Upright() {
		perSample += 2
	}
	if f.Codec != Native {
		dataBytes *= 3
	}
	return int64(fixed + dataBytes + perRowOrCol*(f.Size.X+f.Size.Y) + perSample*f.Samples())
}

// Decode returns the samples and their mapping. It calls C codecs in this process.
// The frame is halved up to the given number of times, where that leaves its look unchanged.
func (f *Frame) Decode(data []byte, halvings, threads int) (r *raster.Raster, m tone.Mapping, err error) {
	if m = f.Tone; !f.Orientation.Upright() {
		halvings = 0
	}
	switch f.Codec {
	case Native:
		r = f.Layout.Decode(data, f.Shape, f.Index)
	case RLE:
		r, err = rle.Decode(data, f.Shape, f.Layout.Bits)
	case JPEG:
		r, err = f.decodeJPEG(data, &m, halvings, threads)
	case JPEG2000:
		r, err = f.decodeJPEG2000(data, &m, halvings, threads)
	case PNG:
		var file *png.File
		if file, err = png.Parse(data); err == nil {
			r, err = file.Decode()
		}
	case TIFF:
		r, err = tiff.Decode(data, f.Index)
	case BMP:
		r, err = bmp.Decode(data)
	}
	if err != nil {
		return nil, m, err
	}
	if !f.DICOM {
		return f.Orientation.Apply(r), tone.ForPicture(r), nil
	}
	if r.Bits < m.Bits+m.Shift { // the encoder was given the stored bits alone
		m.Shift = 0
	}
	m.Confine(r)
	return r, m, nil
}

// needsC reports whether Decode may call a C codec. A stream with a bad header never reaches one.
func (f *Frame) needsC(data []byte) bool {
	switch f.Codec {
	case JPEG:
		stream, err := jpegstream.Parse(data)
		return err == nil && goDecoder(stream) == nil
	case JPEG2000:
		_, err := jpeg2000.Parse(data)
		return err == nil
	}
	return f.Codec == PNG
}

// goDecoder returns the decoder of a stream that needs no C, or nil.
func goDecoder(stream *jpegstream.Stream) func(threads int) (*raster.Raster, error) {
	if scan := jpegls.Find(stream); scan != nil {
		return func(int) (*raster.Raster, error) { return scan.Decode() }
	}
	if stream.Process == jpegstream.Lossless || (stream.Process != jpegstream.JPEGLS && stream.Bits > 8) {
		return func(threads int) (*raster.Raster, error) { return jpeghuffman.Decode(stream, threads) }
	}
	return nil
}

func (f *Frame) decodeJPEG(data []byte, m *tone.Mapping, halvings, threads int) (*raster.Raster, error) {
	stream, err := jpegstream.Parse(data)
	if err == nil {
		err = f.Match(stream.Shape)
	}
	switch {
	case err != nil:
		return nil, err
	case goDecoder(stream) != nil:
		return goDecoder(stream)(threads)
	case stream.Process == jpegstream.JPEGLS:
		return charls.Decode(stream)
	}
	// What the stream says of its colours counts for more than the DICOM header, which is often stale.
	ycbcr := stream.Colour == jpegstream.YCbCr || (stream.Colour == jpegstream.Unstated && (!f.DICOM || m.Model == tone.YBR))
	if m.Model == tone.YBR {
		m.Model = tone.RGB
	}
	if f.DICOM && !m.IsPlain() {
		halvings = 0
	}
	// Most of the time goes on Huffman codes, which scaling cannot skip, so it is worth less risk here.
	return libjpeg.Decode(stream, ycbcr, max(halvings-1, 0))
}

const (
	// maxLevelsPerStep keeps the rounding of a reduced JPEG 2000 well below one displayed level.
	maxLevelsPerStep = 0.26
	// hopelessClipping in a thumbnail, as from a collimated border, makes a reduced decoding not worth a try.
	hopelessClipping = 50
)

func (f *Frame) decodeJPEG2000(data []byte, m *tone.Mapping, halvings, threads int) (*raster.Raster, error) {
	header, err := jpeg2000.Parse(data)
	if err == nil {
		err = f.Match(header.Shape)
	}
	if err != nil {
		return nil, err
	}
	if header.ColourTransform && m.Model == tone.YBR {
		m.Model = tone.RGB
	}
	// Averages are meaningless if the codec sees other numbers than the stored values.
	sameValues := header.Bits <= m.Bits && m.Bits <= 16 && header.Signed == m.Signed
	if min(halvings, header.Halvings) > 0 && sameValues && m.LevelsPerStep() <= maxLevelsPerStep {
		if thumbnail, err := header.Thumbnail(); err == nil && m.Clipping(thumbnail) < hopelessClipping {
			if reduced, err := header.Decode(halvings, threads); err != nil || m.Clipping(reduced) <= 1 {
				return reduced, err
			}
		}
	}
	return header.Decode(0, threads)
}
