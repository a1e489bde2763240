package dicomio

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/frame"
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

// A codestream that was cut and then given its end marker looks whole from outside.
func TestNoPictureComesFromPartOfACodestream(t *testing.T) {
	steps := map[string]int{"large/jpeg2000-53.dcm": 97, "large/jpeg2000-97.dcm": 97}
	for _, name := range []string{"jpeg2000", "jpeg2000-lossy", "rgb-jpeg2000", "htj2k", "jpeg-ls", "rgb-jpeg-ls-planes", "jpeg-lossless-1", "jpeg-12", "jpeg-baseline", "rle"} {
		steps["files/"+name+".dcm"] = 1
	}
	for name, step := range steps {
		file, err := Open(fixture(t, name))
		require.NoError(t, err)
		description, stream, err := file.locate(0)
		require.NoError(t, err)
		if description.Codec == frame.JPEG2000 { // a length of zero makes the tile run to the end marker
			stream = patched(stream, "\xff\x90\x00\x0a", 6, 0, 0, 0, 0)
		}
		_, _, err = description.Decode(stream, 1, 1)
		require.NoError(t, err, name)
		for length := 0; length < len(stream)-4; length += step {
			_, _, err := description.Decode(slices.Concat(stream[:length], []byte(endOfImage)), 1, 1)
			assert.Error(t, err, "%s cut to %d of %d bytes", name, length, len(stream))
		}
	}
}
