package engine

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/currimae/currimae/dicomio"
)

// ErrBadTensor means that a tensor is not a stack of model inputs.
var ErrBadTensor = errors.New("the tensor is not a model input")

// source is a file or a tensor, opened.
type source struct {
	frames int
	size   image.Point
	// decodeBytes is the memory that one call of input needs.
	decodeBytes int64
	// declined is why the file's tags do not suit the models, or nil.
	declined error
	// input writes a frame's values to dst. The picture that it returns has no side over longest.
	input func(ctx context.Context, frame, longest int, dst []float32) (dicomio.Input, error)
}

func (r Request) openFile(content []byte) (source, error) {
	if r.Inspect != nil {
		r.Inspect(content)
	}
	file, err := dicomio.Open(content)
	if err != nil {
		return source{}, err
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
