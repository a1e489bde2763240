// Package dicomio turns the bytes of an image file into its display image and into a model's input.
package dicomio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
	"io"
	"os"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/resample"
)

// MaxFileBytes is the size of the largest file that is read.
const MaxFileBytes = 1 << 30

// File is an image file whose headers have been checked. It is safe for concurrent use.
type File struct {
	data []byte
	size image.Point
}

// Open checks the headers and limits of data, which must not change while the File is in use.
func Open(data []byte) (*File, error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, classify(err)
	}
	if config.Width*config.Height > 1<<27 {
		return nil, fault.New(TooLarge, "too many pixels")
	}
	return &File{data, image.Pt(config.Width, config.Height)}, nil
}

func classify(err error) error {
	switch {
	case errors.Is(err, image.ErrFormat):
		return fault.New(UnknownFormat, "%v", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fault.New(Truncated, "%v", err)
	}
	return fault.New(Corrupt, "%v", err)
}

// ReadFile opens the file at path.
func ReadFile(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxFileBytes {
		return nil, fault.New(TooLarge, "too many bytes")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Open(data)
}

// Frames is the number of pictures in the file.
func (f *File) Frames() int { return 1 }

// Size is that of the display image.
func (f *File) Size() image.Point { return f.size }

// DecodeBytes is an upper estimate of the memory that one call of Input needs.
func (f *File) DecodeBytes() int64 { return 9 * int64(f.size.X) * int64(f.size.Y) }

// Display returns a frame at full size, with 8 bits a channel.
func (f *File) Display(ctx context.Context, frame int) (image.Image, error) {
	if frame != 0 {
		return nil, fmt.Errorf("no frame %d", frame)
	}
	img, _, err := image.Decode(bytes.NewReader(f.data))
	if err != nil {
		return nil, classify(err)
	}
	return img, ctx.Err()
}

// Resized returns a whole frame in grey, resized with Pillow's bicubic filter.
func (f *File) Resized(ctx context.Context, frame int, size image.Point) (*image.Gray, error) {
	img, err := f.Display(ctx, frame)
	if err != nil {
		return nil, err
	}
	grey, ok := img.(*image.Gray)
	if !ok {
		grey = image.NewGray(img.Bounds())
		draw.Draw(grey, grey.Rect, img, image.Point{}, draw.Src)
	}
	return resample.Resize(grey, size), nil
}

// Input returns what a model with the given preprocessing sees of a frame.
func (f *File) Input(ctx context.Context, frame int, p Preprocess) (Input, error) {
	resized, crop := p.geometry(f.size)
	grey, err := f.Resized(ctx, frame, resized)
	if err != nil {
		return Input{}, err
	}
	pixels := image.NewGray(image.Rect(0, 0, p.Size, p.Size))
	draw.Draw(pixels, pixels.Rect, grey, crop.Min, draw.Src)
	return Input{Pixels: pixels, Box: displayBox(crop, resized, f.size)}, nil
}
