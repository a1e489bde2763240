package dicomio

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// fixture returns a file that testdata/generate.py wrote.
func fixture(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", path))
	require.NoError(t, err)
	return data
}

type expectation struct {
	// Want names a PNG of all frames, one below the other.
	Want              string
	Frames, Tolerance int
}

func expectations(t testing.TB) (all map[string]expectation) {
	require.NoError(t, json.Unmarshal(fixture(t, "expected.json"), &all))
	require.NotEmpty(t, all)
	return all
}

func TestGeneratedFilesDisplayAsInPython(t *testing.T) {
	for name, expected := range expectations(t) {
		t.Run(name, func(t *testing.T) {
			want, err := png.Decode(bytes.NewReader(fixture(t, "want/"+expected.Want)))
			require.NoError(t, err)
			data := fixture(t, "files/"+name)
			file, err := Open(data)
			require.NoError(t, err)
			require.Equal(t, expected.Frames, file.Frames())
			size := file.Size()
			require.Equal(t, want.Bounds().Size(), image.Pt(size.X, size.Y*file.Frames()))
			for index := range file.Frames() {
				shown, err := file.Display(t.Context(), index)
				require.NoError(t, err)
				require.IsType(t, want, shown)
				pixels := pixelsOf(shown)
				require.LessOrEqual(t, largestDifference(t, pixelsOf(want)[index*len(pixels):][:len(pixels)], pixels), expected.Tolerance)
				require.Zero(t, differenceFromRender(t, file, index, smallInput))
			}
			require.Equal(t, fixture(t, "files/"+name), data, "reading must leave the file unchanged")
		})
	}
}

// A cut file is refused, or has lost nothing of any picture.
func TestNoPictureComesFromPartOfAFile(t *testing.T) {
	for name, expected := range expectations(t) {
		data := fixture(t, "files/"+name)
		for length := range data {
			if readAll(t.Context(), data[:length:length]) == nil {
				require.Equal(t, displayAll(t, data), displayAll(t, data[:length:length]), "%s cut to %d bytes", name, length)
				require.Len(t, displayAll(t, data), expected.Frames)
			}
		}
	}
}
