package dicomio

import (
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/raster"
)

// mixedNoise has bands that are flat, faintly noisy, very noisy and at the ends of the range, with spikes in all.
func mixedNoise(size image.Point, bits int) *raster.Raster {
	random, white := rand.New(rand.NewPCG(uint64(bits), 1)), 1<<bits-1
	r := raster.New(raster.Shape{Size: size, Channels: 1}, bits)
	for y := range size.Y {
		for x := range size.X {
			band := (x/97 + y/61) % 6
			mean := []int{white / 2, x % white, white / 3, white / 2, 0, white}[band]
			deviation := []int{0, 1, 6, white / 8, 3, 3}[band]
			if random.IntN(500) == 0 {
				deviation = white
			}
			r.Set(r.Row(y), x, uint16(min(max(mean+int(random.NormFloat64()*float64(deviation)), 0), white)))
		}
	}
	return r
}

// The generated files are too small to fill JPEG-LS's contexts, or for lossless JPEG to use threads.
func TestLargeLosslessFramesFromDCMTK(t *testing.T) {
	size := image.Pt(1203, 1102)
	encoders := [][]string{
		{"dcmcjpls"},
		{"dcmcjpls", "--reset", "255", "--threshold1", "2", "--threshold2", "5", "--threshold3", "90"},
		{"dcmcjpls", "--reset", "3"},
		{"dcmcjpeg", "--encode-lossless-sv1"},
		{"dcmcjpeg", "--encode-lossless", "--selection-value", "7"},
	}
	for _, bits := range []int{8, 12, 16} {
		want, source := mixedNoise(size, bits), filepath.Join(t.TempDir(), "source.dcm")
		require.NoError(t, os.WriteFile(source, uncompressed(elements{
			tag.SOPClassUID: text("UI", "1.2.840.10008.5.1.4.1.1.1\x00"), tag.SOPInstanceUID: text("UI", "2.25.1"),
			tag.Columns: numbers(uint16(size.X)), tag.Rows: numbers(uint16(size.Y)), tag.SamplesPerPixel: numbers(1),
			tag.BitsAllocated: numbers(uint16(8 * want.Bytes)), tag.BitsStored: numbers(uint16(bits)), tag.HighBit: numbers(uint16(bits - 1)),
			tag.PixelRepresentation: numbers(0), tag.PixelData: words(want.Pix),
		}), 0o600))
		for _, encoder := range encoders {
			t.Run(fmt.Sprint(bits, encoder), func(t *testing.T) {
				if _, err := exec.LookPath(encoder[0]); err != nil {
					t.Skip("DCMTK is not installed")
				}
				encoded := filepath.Join(t.TempDir(), "encoded.dcm")
				output, err := exec.Command(encoder[0], slices.Concat(encoder[1:], []string{source, encoded})...).CombinedOutput()
				require.NoError(t, err, string(output))
				file, err := ReadFile(encoded)
				require.NoError(t, err)
				description, data, err := file.locate(0)
				require.NoError(t, err)
				for _, threads := range []int{1, 2, 16} {
					got, _, err := description.Decode(data, 0, threads)
					require.NoError(t, err)
					require.True(t, slices.Equal(want.Pix, got.Pix), "with %d threads", threads)

					_, _, err = description.Decode(slices.Delete(slices.Clone(data), len(data)*4/5, len(data)*9/10), 0, threads)
					require.Error(t, err, "a tenth is missing, with %d threads", threads)
				}
			})
		}
	}
}
