// Package dicomio turns the bytes of a DICOM, PNG, JPEG, TIFF or BMP file into its display image
// and into a model's input. A file that cannot be read in full gives an *Error, never a picture.
//
// The C codecs run in worker processes, which are the importing program started again.
// They need no set-up, and end with their parent.
package dicomio

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"io"
	"os"

	"github.com/currimae/currimae/dicomio/dataset"
	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/frame"
	"github.com/currimae/currimae/dicomio/raster"
)

// MaxFileBytes is the size of the largest file that is read.
const MaxFileBytes = 1 << 30

var errTooLong = fault.New(TooLarge, "the file is longer than %d bytes", MaxFileBytes)

// File is an image file whose headers have been checked. It is safe for concurrent use.
type File struct {
	frames int
	size   image.Point
	memory int64
	source *dataset.File // nil unless the file is DICOM
	// locate returns the description of a frame, and the bytes to decode.
	locate func(index int) (frame.Frame, []byte, error)
}

// Open checks the headers and limits of data, which must not change while the File is in use.
// The content decides the format.
func Open(data []byte) (file *File, err error) {
	defer fault.Recover(func(failure *Error) { file, err = nil, failure })
	if len(data) > MaxFileBytes {
		return nil, errTooLong
	}
	for _, format := range formats {
		if format.matches(data) {
			return format.open(data)
		}
	}
	return nil, fault.New(UnknownFormat, "the content is not DICOM, PNG, JPEG, TIFF or BMP")
}

// ReadFile opens the file at path.
func ReadFile(path string) (*File, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxFileBytes {
		return nil, errTooLong
	}
	// A pipe has no size, and a file may grow.
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(source, MaxFileBytes+1)); err != nil {
		return nil, err
	}
	return Open(data.Bytes())
}

// Frames is the number of pictures in the file. They are numbered from 0.
func (f *File) Frames() int { return f.frames }

// Size is that of the display image.
func (f *File) Size() image.Point { return f.size }

// DecodeBytes is an upper estimate of the memory that one call of Input needs, here and in a worker.
func (f *File) DecodeBytes() int64 { return f.memory }

// Display returns a frame at full size, as an *image.Gray or, if it has colour, an *image.RGBA.
func (f *File) Display(ctx context.Context, index int) (image.Image, error) {
	return f.render(ctx, index, frame.View{})
}

// Resized returns a whole frame in grey, resized with Pillow's bicubic filter.
func (f *File) Resized(ctx context.Context, index int, size image.Point) (*image.Gray, error) {
	if err := raster.CheckSize(size, 1); err != nil {
		return nil, fmt.Errorf("cannot resize to %d x %d pixels", size.X, size.Y)
	}
	return f.grey(ctx, index, frame.View{Size: size, Crop: image.Rectangle{Max: size}})
}

// Input returns what a model with the given preprocessing sees of a frame.
func (f *File) Input(ctx context.Context, index int, p Preprocess) (Input, error) {
	if err := p.validateGeometry(); err != nil {
		return Input{}, err
	}
	resized, crop := p.geometry(f.size)
	pixels, err := f.grey(ctx, index, frame.View{Size: resized, Crop: crop, Whole: p.DecodeWhole})
	if err != nil {
		return Input{}, err
	}
	return Input{Pixels: pixels, Box: displayBox(crop, resized, f.size)}, nil
}

func (f *File) grey(ctx context.Context, index int, view frame.View) (*image.Gray, error) {
	img, err := f.render(ctx, index, view)
	if err != nil {
		return nil, err
	}
	return img.(*image.Gray), nil
}

func (f *File) render(ctx context.Context, index int, view frame.View) (image.Image, error) {
	if index < 0 || index >= f.frames {
		return nil, fmt.Errorf("there is no frame %d: the file's frames are 0 to %d", index, f.frames-1)
	}
	description, data, err := f.locate(index)
	if err != nil {
		return nil, err
	}
	return description.Render(ctx, data, view)
}
