package accept_test

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/training/dataset"
)

// TestFigures gives the table of docs/not-scored.md with -v.
func TestFigures(t *testing.T) {
	imagenet, _ := dicomio.Preset("imagenet")
	for name, preprocess := range map[string]dicomio.Preprocess{"small": {Size: 64}, "imagenet": imagenet} {
		read := func(limit int, pattern ...string) []*image.Gray {
			found, err := filepath.Glob(filepath.Join(oracle.Shared(t), filepath.Join(pattern...)))
			require.NoError(t, err)
			require.NotEmpty(t, found, pattern)
			paths := make([]string, min(limit, len(found)))
			for i := range paths {
				paths[i] = found[i*len(found)/len(paths)]
			}
			images, err := dataset.Decode(t.Context(), paths, dataset.AsServed(preprocess), io.Discard)
			require.NoError(t, err)
			return images
		}
		all := func(pattern string) []*image.Gray { return read(accept.EnoughImages, pattern) }
		chests, scans := all("data/cxr_pediatric/test/*/*"), all("data/oct_kermany/test/*/*")
		hips, adults, noise := all("dicom/public/RG2_*"), all("data/cxr_nih14/test/images/*"), noise(t, preprocess)
		var blanks []*image.Gray
		for level := range 256 {
			blanks = append(blanks, drawn(preprocess.Size, func(_, _ int) uint8 { return uint8(level) }))
		}
		for _, kind := range []struct {
			data, fullSize string
			own, other     []*image.Gray
		}{{"cxr_pediatric", "cxr", chests, scans}, {"oct_kermany", "oct", scans, chests}} {
			t.Run(kind.data+"/"+name, func(t *testing.T) {
				check := fit(t, all("data/"+kind.data+"/train/*/*"))
				share := func(what string, images []*image.Gray) float64 {
					count := declined(t, check, images)
					t.Logf("%-12s %d of %d declined", what, count, len(images))
					return float64(count) / float64(len(images))
				}
				last := preprocess.Size - 1
				assert.LessOrEqual(t, share("own test set", kind.own), 0.01)
				assert.Zero(t, share("full size", all("data/fullsize/"+kind.fullSize+"/*")))
				assert.GreaterOrEqual(t, share("other kind", kind.other), 0.99)
				assert.GreaterOrEqual(t, share("noise", noise), 0.99)
				assert.GreaterOrEqual(t, share("inverted", redrawn(kind.own, invert)), 0.99)
				assert.GreaterOrEqual(t, share("quarter turn", redrawn(kind.own, func(img *image.Gray, x, y int) uint8 { return img.GrayAt(y, last-x).Y })), 0.99)
				assert.Equal(t, 1.0, share("blank", blanks))
				assert.Equal(t, 1.0, share("hips", hips))
				share("upside down", redrawn(kind.own, func(img *image.Gray, x, y int) uint8 { return img.GrayAt(last-x, last-y).Y }))
				share("mirrored", redrawn(kind.own, func(img *image.Gray, x, y int) uint8 { return img.GrayAt(last-x, y).Y }))
				share("adult chests", adults)
			})
		}
	}
}

// noise is uniform and Gaussian, in files from far smaller to far larger than the input.
func noise(t *testing.T, preprocess dicomio.Preprocess) (inputs []*image.Gray) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i, side := range slices.Concat(slices.Repeat([]int{4, 8, 16, 33, 64, 128, 224}, 26), []int{512, 512, 1024, 1024}) {
		mean, deviation := 60+130*rng.Float64(), 10+60*rng.Float64()
		var data bytes.Buffer
		require.NoError(t, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&data, drawn(side, func(_, _ int) uint8 {
			if i%2 == 0 {
				return uint8(rng.IntN(256))
			}
			return uint8(min(max(mean+deviation*rng.NormFloat64(), 0), 255))
		})))
		file, err := dicomio.Open(data.Bytes())
		require.NoError(t, err)
		input, err := file.Input(t.Context(), 0, preprocess)
		require.NoError(t, err)
		inputs = append(inputs, input.Pixels)
	}
	return inputs
}

func drawn(side int, level func(x, y int) uint8) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, side, side))
	for y := range side {
		for x := range side {
			img.Pix[y*side+x] = level(x, y)
		}
	}
	return img
}

func redrawn(images []*image.Gray, level func(img *image.Gray, x, y int) uint8) (changed []*image.Gray) {
	for _, img := range images {
		changed = append(changed, drawn(img.Rect.Dx(), func(x, y int) uint8 { return level(img, x, y) }))
	}
	return changed
}
