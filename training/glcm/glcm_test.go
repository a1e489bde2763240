package glcm

import (
	"image"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/training/phantom"
)

func noise(width, height int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
	return img
}

func TestHaralicksExample(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 4, 4))
	for i, digit := range "0011" + "0011" + "0222" + "2233" {
		img.Pix[i] = 64 * uint8(digit-'0')
	}
	m := Of(img, 4)
	require.InDeltaSlice(t, []float64{2.347152, 0.328598, 0.951389}, []float64{m.Entropy(), m.Energy(), m.Contrast()}, 1e-6)
}

func TestAgreesWithScikitImage(t *testing.T) {
	type question struct {
		Pixels        []byte
		Width, Levels int
	}
	var questions []question
	var got [][]float64
	flat := image.NewGray(image.Rect(0, 0, 3, 3))
	for _, img := range append(phantom.Series(256, 2), noise(37, 11), noise(2, 2), noise(2, 9), flat) {
		for _, levels := range []int{2, 7, 16, 32} {
			m := Of(img, levels)
			questions = append(questions, question{img.Pix, img.Rect.Dx(), levels})
			got = append(got, append(m.Shares, m.Entropy(), m.Energy(), m.Contrast(), m.Homogeneity()))
		}
	}
	var want [][]float64
	oracle.Python(t, "testdata/reference.py", questions, &want)
	require.Len(t, want, len(got))
	for i := range want {
		require.InDeltaSlice(t, want[i], got[i], 1e-9, "question %d", i)
	}
}

func TestTileContrastsAreThoseOfEachTilesMatrix(t *testing.T) {
	img := noise(9, 7)
	contrasts := TileContrasts(img, 32)
	require.Len(t, contrasts, 4*3)
	for i, contrast := range contrasts {
		tile := img.SubImage(image.Rect(0, 0, 2, 2).Add(image.Pt(i%4, i/4).Mul(2))).(*image.Gray)
		require.InDelta(t, Of(tile, 32).Contrast(), contrast, 1e-9)
	}
}
