package dicomio

import (
	"bytes"

	"github.com/currimae/currimae/dicomio/codec/bmp"
	"github.com/currimae/currimae/dicomio/codec/jpegstream"
	"github.com/currimae/currimae/dicomio/codec/png"
	"github.com/currimae/currimae/dicomio/codec/tiff"
	"github.com/currimae/currimae/dicomio/dataset"
	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/frame"
	"github.com/currimae/currimae/dicomio/ifd"
	"github.com/currimae/currimae/dicomio/raster"
)

// formats is in order of precedence: a DICOM preamble may hold the header of a TIFF.
var formats = []struct {
	matches func([]byte) bool
	open    func([]byte) (*File, error)
}{
	{dataset.HasPreamble, openDICOM},
	{startsWith(png.Signature), openPNG},
	{startsWith(jpegstream.Signature), openJPEG},
	{startsWith(ifd.LittleEndian, ifd.BigEndian), openTIFF},
	{bmp.Matches, openBMP},
	{dataset.IsBare, openDICOM},
}

func startsWith(signatures ...string) func([]byte) bool {
	return func(data []byte) bool {
		for _, signature := range signatures {
			if bytes.HasPrefix(data, []byte(signature)) {
				return true
			}
		}
		return false
	}
}

// pictures returns the file whose frames are all decoded from data.
func pictures(data []byte, frames ...frame.Frame) (*File, error) {
	file := &File{
		frames: len(frames),
		size:   frames[0].Orientation.Size(frames[0].Size),
		locate: func(index int) (frame.Frame, []byte, error) { return frames[index], data, nil },
	}
	for _, f := range frames {
		if f.Orientation.Size(f.Size) != file.size {
			return nil, fault.New(Unsupported, "the pages of the file differ in size")
		}
		file.memory = max(file.memory, f.Memory(len(data)/len(frames)))
	}
	return file, nil
}

func openPNG(data []byte) (*File, error) {
	file, err := png.Parse(data)
	if err != nil {
		return nil, err
	}
	return pictures(data, frame.Frame{Codec: frame.PNG, Shape: file.Decoded(), Orientation: ifd.ExifOrientation(file.Exif)})
}

func openJPEG(data []byte) (*File, error) {
	stream, err := jpegstream.Parse(data)
	if err != nil {
		return nil, err
	}
	return pictures(stream.Data, frame.Frame{Codec: frame.JPEG, Shape: stream.Shape, Orientation: ifd.ExifOrientation(stream.Exif)})
}

func openTIFF(data []byte) (*File, error) {
	pages, err := tiff.Pages(data)
	if err != nil {
		return nil, err
	}
	frames := make([]frame.Frame, len(pages))
	for i, page := range pages {
		frames[i] = frame.Frame{Codec: frame.TIFF, Shape: page.Shape, Index: page.Offset, Orientation: page.Orientation}
	}
	return pictures(data, frames...)
}

func openBMP(data []byte) (*File, error) {
	size, err := bmp.Size(data)
	if err != nil {
		return nil, err
	}
	return pictures(data, frame.Frame{Codec: frame.BMP, Shape: raster.Shape{Size: size, Channels: 3}})
}
