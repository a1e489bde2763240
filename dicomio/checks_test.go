package dicomio

import (
	"context"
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
