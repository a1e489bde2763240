package engine

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/landmarks"
)

// ErrBadTensor means that a tensor is not a stack of model inputs.
var ErrBadTensor = errors.New("the tensor is not a model input")

// source is a file or a tensor, opened.
type source struct {
	// frames counts the inputs, which are hips if that is set.
	frames int
	hips   bool
	size   image.Point
	// decodeBytes is the memory that one call of input needs.
	decodeBytes int64
	// declined is why the file's tags do not suit the models, or nil.
	declined error
	// input writes a frame's values to dst. The picture that it returns has no side over longest.
	input func(ctx context.Context, frame, longest int, dst []float32) (dicomio.Input, error)
}

func (r Request) openFile(index int, content []byte) (source, error) {
	return r.open(content, func() ([]byte, error) {
		if index >= len(r.Landmarks) || r.Landmarks[index] == nil {
			return nil, dicomio.ErrNoLandmarks
		}
		return r.Landmarks[index], nil
	})
}

// open calls readLandmarks only if the bundle needs them.
func (r Request) open(content []byte, readLandmarks func() ([]byte, error)) (source, error) {
	if r.Inspect != nil {
		r.Inspect(content)
	}
	file, err := dicomio.Open(content)
	if err != nil {
		return source{}, err
	}
	if r.bundle().Preprocess.NeedsLandmarks() {
		return r.openHips(file, readLandmarks)
	}
	return source{
		frames: file.Frames(), size: file.Size(), decodeBytes: file.DecodeBytes(), declined: r.bundle().DeclineFile(file),
		input: func(ctx context.Context, frame, longest int, dst []float32) (dicomio.Input, error) {
			input, err := file.InputAndPicture(ctx, frame, r.bundle().Preprocess, longest)
			if err == nil {
				input.Floats(dst)
			}
			return input, err
		},
	}, nil
}

// openHips decodes the file for the first hip, and keeps the second's input. They must be asked for in turn.
func (r Request) openHips(file *dicomio.File, readLandmarks func() ([]byte, error)) (source, error) {
	pts, err := readLandmarks()
	if err == nil {
		file, err = file.WithLandmarks(pts)
	}
	if err != nil {
		return source{}, err
	}
	var hips []dicomio.Input
	return source{
		frames: len(landmarks.Sides), hips: true, size: file.Size(), decodeBytes: file.DecodeBytes(), declined: r.bundle().DeclineFile(file),
		input: func(ctx context.Context, side, longest int, dst []float32) (_ dicomio.Input, err error) {
			if hips == nil {
				if hips, err = file.Hips(ctx, r.bundle().Preprocess, longest); err != nil {
					return dicomio.Input{}, err
				}
			}
			hips[side].Floats(dst)
			return hips[side], nil
		},
	}, nil
}

func (r Request) openTensor(values []float32) (source, error) {
	side := r.bundle().Preprocess.Size
	whole := image.Rect(0, 0, side, side)
	return source{
		frames: len(values) / (side * side), size: whole.Size(),
		input: func(_ context.Context, frame, _ int, dst []float32) (dicomio.Input, error) {
			copy(dst, values[frame*side*side:])
			levels := image.NewGray(whole)
			for index, value := range dst {
				levels.Pix[index] = uint8(value*255 + 0.5)
			}
			return dicomio.Input{Pixels: levels, Box: whole}, nil
		},
	}, CheckTensor(values, side)
}

// CheckTensor returns ErrBadTensor unless values are whole inputs of that side, from 0 to 1.
func CheckTensor(values []float32, size int) error {
	if len(values) == 0 || len(values)%(size*size) != 0 {
		return fmt.Errorf("%w: %d values are not whole images of %d x %d", ErrBadTensor, len(values), size, size)
	}
	if index := slices.IndexFunc(values, func(value float32) bool { return !(value >= 0 && value <= 1) }); index >= 0 {
		return fmt.Errorf("%w: value %d is outside 0..1; send grey levels divided by 255, not standardised", ErrBadTensor, index)
	}
	return nil
}
