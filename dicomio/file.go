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
	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/dicomio/raster"
)

// MaxFileBytes is the size of the largest file that is read.
const MaxFileBytes = 1 << 30

// ErrTooLong is the fault of a file of more than MaxFileBytes.
var ErrTooLong = fault.New(TooLarge, "the file is longer than %d bytes", MaxFileBytes)

// File is an image file whose headers have been checked. It is safe for concurrent use.
type File struct {
	frames int
	size   image.Point
	memory int64
	source *dataset.File     // nil unless the file is DICOM
	pelvis *landmarks.Pelvis // nil unless it came WithLandmarks
	// locate returns the description of a frame, and the bytes to decode.
	locate func(index int) (frame.Frame, []byte, error)
}

// Open checks the headers and limits of data, which must not change while the File is in use.
// The content decides the format.
func Open(data []byte) (file *File, err error) {
	defer fault.Recover(func(failure *Error) { file, err = nil, failure })
	if len(data) > MaxFileBytes {
		return nil, ErrTooLong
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
		return nil, ErrTooLong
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
	rendered, err := f.render(ctx, index, frame.View{})
	switch {
	case err != nil:
		return nil, err
	case rendered.Colour != nil:
		return rendered.Colour, nil
	}
	return rendered.Grey, nil
}

// Resized returns a whole frame in grey, resized with Pillow's bicubic filter.
func (f *File) Resized(ctx context.Context, index int, size image.Point) (*image.Gray, error) {
	if err := raster.CheckSize(size, 1); err != nil {
		return nil, fmt.Errorf("cannot resize to %d x %d pixels", size.X, size.Y)
	}
	rendered, err := f.render(ctx, index, frame.View{Size: size, Crop: image.Rectangle{Max: size}})
	return rendered.Grey, err
}

// Input returns what a model with the given preprocessing sees of a frame.
func (f *File) Input(ctx context.Context, index int, p Preprocess) (Input, error) {
	return f.InputAndPicture(ctx, index, p, 0)
}

// Inputs returns all that a model sees of a frame: its Input, or its Hips.
func (f *File) Inputs(ctx context.Context, index int, p Preprocess) ([]Input, error) {
	if p.NeedsLandmarks() {
		if err := f.checkFrame(index); err != nil {
			return nil, err
		}
		return f.Hips(ctx, p, 0)
	}
	input, err := f.Input(ctx, index, p)
	return []Input{input}, err
}

// InputAndPicture is Input, and from the same decoding a picture of the whole frame with no side over longest.
func (f *File) InputAndPicture(ctx context.Context, index int, p Preprocess, longest int) (Input, error) {
	if err := p.validateGeometry(); err != nil {
		return Input{}, err
	}
	if p.NeedsLandmarks() {
		return Input{}, ErrNoLandmarks
	}
	resized, crop := p.geometry(f.size)
	rendered, err := f.render(ctx, index, frame.View{Size: resized, Crop: crop, Whole: p.DecodeWhole, Picture: longest})
	if err != nil {
		return Input{}, err
	}
	return Input{Pixels: rendered.Grey, Box: displayBox(crop, resized, f.size), Picture: rendered.Picture}, nil
}

func (f *File) checkFrame(index int) error {
	if index < 0 || index >= f.frames {
		return fmt.Errorf("there is no frame %d: the file's frames are 0 to %d", index, f.frames-1)
	}
	return nil
}

func (f *File) render(ctx context.Context, index int, view frame.View) (frame.Rendered, error) {
	if err := f.checkFrame(index); err != nil {
		return frame.Rendered{}, err
	}
	description, data, err := f.locate(index)
	if err != nil {
		return frame.Rendered{}, err
	}
	return description.Render(ctx, data, view)
}
