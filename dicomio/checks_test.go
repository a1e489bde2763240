package dicomio

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"testing"

	"github.com/stretchr/testify/require"
)

var smallInput = Preprocess{Size: 16, Resize: 18}

// readAll takes every frame of a file to a model input, as scoring does.
func readAll(ctx context.Context, data []byte) error {
	file, err := Open(data)
	for index := 0; err == nil && index < file.Frames(); index++ {
		_, err = file.Input(ctx, index, smallInput)
	}
	return err
}

func requireRefused(t *testing.T, code Code, data []byte) {
	t.Helper()
	var failure *Error
	require.ErrorAs(t, readAll(t.Context(), data), &failure)
	require.Equal(t, code, failure.Code, failure.Message)
}

// storedValues returns the samples of a frame, cut to the stored bits and with their sign.
func storedValues(t *testing.T, file *File, index int) []int {
	t.Helper()
	description, data, err := file.locate(index)
	require.NoError(t, err)
	r, mapping, err := description.Decode(data, 0, 1)
	require.NoError(t, err)
	values := make([]int, 0, r.Samples())
	for y := range r.Size.Y {
		for i := range r.Size.X * r.Channels {
			values = append(values, mapping.Stored(r.Sample(r.Row(y), i)))
		}
	}
	return values
}

func pixelsOf(img image.Image) []byte {
	if colour, ok := img.(*image.RGBA); ok {
		return colour.Pix
	}
	return img.(*image.Gray).Pix
}

func largestDifference(t *testing.T, a, b []byte) (largest int) {
	t.Helper()
	require.Equal(t, len(a), len(b))
	for i := range a {
		largest = max(largest, int(a[i])-int(b[i]), int(b[i])-int(a[i]))
	}
	return largest
}

func displayAll(t *testing.T, data []byte) (frames []image.Image) {
	t.Helper()
	file, err := Open(data)
	require.NoError(t, err)
	for index := range file.Frames() {
		shown, err := file.Display(t.Context(), index)
		require.NoError(t, err)
		frames = append(frames, shown)
	}
	return frames
}

func asPNG(t testing.TB, img image.Image) []byte {
	var encoded bytes.Buffer
	require.NoError(t, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, img))
	return encoded.Bytes()
}

func inputOf(t *testing.T, data []byte, p Preprocess) Input {
	t.Helper()
	file, err := Open(data)
	require.NoError(t, err)
	input, err := file.Input(t.Context(), 0, p)
	require.NoError(t, err)
	return input
}

// differenceFromRender compares the input of a frame with that of its display image saved as PNG.
func differenceFromRender(t *testing.T, file *File, index int, p Preprocess) int {
	t.Helper()
	shown, err := file.Display(t.Context(), index)
	require.NoError(t, err)
	input, err := file.Input(t.Context(), index, p)
	require.NoError(t, err)
	return largestDifference(t, inputOf(t, asPNG(t, shown), p).Pixels.Pix, input.Pixels.Pix)
}
