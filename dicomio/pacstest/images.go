package pacstest

import (
	"image"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/dicomwrite"
)

// Radiograph returns a square of noise that a PACS takes. Each seed gives other UIDs.
func Radiograph(t testing.TB, side int, seed byte) []byte {
	t.Helper()
	picture := image.NewGray(image.Rect(0, 0, side, side))
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(picture.Pix) // it never fails
	file, err := dicomwrite.Radiograph(dicomwrite.Monochrome2, picture)
	require.NoError(t, err)
	return file
}

// Pictures decodes the first frame of each file, to compare what was sent with what arrived.
func Pictures(t testing.TB, files ...[]byte) (pictures []image.Image) {
	t.Helper()
	for _, data := range files {
		file, err := dicomio.Open(data)
		require.NoError(t, err)
		picture, err := file.Display(t.Context(), 0)
		require.NoError(t, err)
		pictures = append(pictures, picture)
	}
	return pictures
}
