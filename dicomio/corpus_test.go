package dicomio

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/oracle"
)

type corpusEntry struct {
	Expect, Reference     string
	Cause                 Code
	Rows, Columns, Frames int
	BitsAllocated         int    `json:"bits_allocated"`
	SamplesSHA256         string `json:"samples_sha256"`
	Lossy                 bool
}

func corpusFile(t testing.TB, name string) []byte {
	data, err := os.ReadFile(oracle.Shared(t, "dicom", name))
	require.NoError(t, err)
	return data
}

func corpus(t testing.TB) (entries map[string]corpusEntry) {
	require.NoError(t, json.Unmarshal(corpusFile(t, "expected.json"), &entries))
	require.GreaterOrEqual(t, len(entries), 113)
	return entries
}

func TestCorpus(t *testing.T) {
	for name, want := range corpus(t) {
		t.Run(name, func(t *testing.T) {
			data := corpusFile(t, name)
			if want.Expect == "refuse" {
				requireRefused(t, want.Cause, data)
				return
			}
			// The odd files that may be refused are all read, and are held to that.
			file, err := Open(data)
			require.NoError(t, err)
			require.Equal(t, image.Pt(want.Columns, want.Rows), file.Size())
			require.Equal(t, want.Frames, file.Frames())
			shown, err := file.Display(t.Context(), 0)
			require.NoError(t, err)
			requireLikeReference(t, shown, want)
			if want.SamplesSHA256 != "" {
				require.Equal(t, want.SamplesSHA256, samplesDigest(t, file, want.BitsAllocated/8))
			}
		})
	}
}

// Three of these JPEG files have rows that end early or late.
func TestFullSizeImagesAreRead(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(oracle.Shared(t, "data", "fullsize"), "*", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		file, err := ReadFile(path)
		require.NoError(t, err, path)
		require.LessOrEqual(t, differenceFromRender(t, file, 0, Preprocess{Size: 224, Resize: 256}), 1, path)
	}
}

func samplesDigest(t *testing.T, file *File, width int) string {
	digest := sha256.New()
	for index := range file.Frames() {
		var encoded []byte
		for _, value := range storedValues(t, file, index) {
			encoded = binary.LittleEndian.AppendUint32(encoded, uint32(value))[:len(encoded)+width]
		}
		digest.Write(encoded)
	}
	return hex.EncodeToString(digest.Sum(nil))
}

func requireLikeReference(t *testing.T, shown image.Image, want corpusEntry) {
	reference, err := png.Decode(bytes.NewReader(corpusFile(t, want.Reference)))
	require.NoError(t, err)
	size, cells := shown.Bounds().Size(), reference.Bounds().Size()
	require.Equal(t, image.Pt(min(size.X, 64), min(size.Y, 64)), cells)
	worst := 0
	for i := range cells.X * cells.Y {
		x, y := i%cells.X, i/cells.X
		got := meanColour(shown, image.Rect(x*size.X/cells.X, y*size.Y/cells.Y, (x+1)*size.X/cells.X, (y+1)*size.Y/cells.Y))
		for channel, level := range meanColour(reference, image.Rect(x, y, x+1, y+1)) {
			worst = max(worst, level-got[channel], got[channel]-level)
		}
	}
	t.Log("largest difference from the reference:", worst)
	require.LessOrEqual(t, worst, map[bool]int{false: 2, true: 3}[want.Lossy])
}

func meanColour(img image.Image, cell image.Rectangle) (mean [3]int) {
	for y := cell.Min.Y; y < cell.Max.Y; y++ {
		for x := cell.Min.X; x < cell.Max.X; x++ {
			c := img.(image.RGBA64Image).RGBA64At(x, y)
			mean = [3]int{mean[0] + int(c.R>>8), mean[1] + int(c.G>>8), mean[2] + int(c.B>>8)}
		}
	}
	for channel, area := 0, cell.Dx()*cell.Dy(); channel < 3; channel++ {
		mean[channel] = (2*mean[channel] + area) / (2 * area)
	}
	return mean
}
