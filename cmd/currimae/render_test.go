package main

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
)

func TestRenderWritesTheChosenFrameOrNothing(t *testing.T) {
	first, second := image.NewGray(image.Rect(0, 0, 3, 2)), image.NewGray(image.Rect(0, 0, 3, 2))
	copy(second.Pix, []byte{0, 50, 100, 150, 200, 255})
	volume, err := dicomwrite.Radiograph(dicomwrite.Monochrome1, first, second)
	require.NoError(t, err)
	in, out := filepath.Join(t.TempDir(), "volume.png"), filepath.Join(t.TempDir(), "frame.png")
	require.NoError(t, os.WriteFile(in, volume, 0o600))
	render := func(frame string) error {
		root := rootCommand()
		root.SetArgs([]string{"render", in, "--out", out, "--frame", frame})
		return root.ExecuteContext(t.Context())
	}

	require.ErrorContains(t, render("2"), "there is no frame 2")
	require.NoFileExists(t, out)

	require.NoError(t, render("1"))
	written, err := os.ReadFile(out)
	require.NoError(t, err)
	picture, err := png.Decode(bytes.NewReader(written))
	require.NoError(t, err)
	require.Equal(t, second, picture)
}
