package heatmap

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/oracle"
)

func TestEnlargeAgreesWithPillow(t *testing.T) {
	random, grid := rand.New(rand.NewPCG(1, 2)), make([]float32, 14*14)
	for i := range grid {
		grid[i] = random.Float32()/100 - 0.002
	}
	var want [][]float64
	oracle.Python(t, "testdata/enlarge.py", map[string]any{"grid": grid, "size": []int{75, 50}}, &want)
	m, err := New(grid)
	require.NoError(t, err)
	rows := 0
	m.Enlarge(image.Pt(75, 50), func(y int, levels []uint8) {
		require.InDeltaSlice(t, want[y], levels, 0.51)
		rows++
	})
	require.Equal(t, 50, rows)
}

func TestAFlatGridTintsNothing(t *testing.T) {
	m, err := New([]float32{7, 7, 7, 7})
	require.NoError(t, err)
	pix := []uint8{0, 128, 255}
	m.Overlay(pix, 3, 3, image.Rect(0, 0, 1, 1))
	require.Equal(t, []uint8{0, 128, 255}, pix)
}

func TestNoTintOverflowsWhite(t *testing.T) {
	m, err := New([]float32{0, 1, 0, 1})
	require.NoError(t, err)
	picture := image.NewRGBA(image.Rect(0, 0, 1024, 1))
	for i := range picture.Pix {
		picture.Pix[i] = 255
	}
	m.Overlay(picture.Pix, picture.Stride, 4, picture.Rect)
	for _, sample := range picture.Pix {
		require.Greater(t, sample, uint8(100))
	}
}

func TestAGridMustBeSquareAndFinite(t *testing.T) {
	for _, grid := range [][]float32{nil, {1, 2}, {0, 0, 0, float32(math.NaN())}, {float32(math.Inf(1))}} {
		_, err := New(grid)
		require.Error(t, err)
	}
}
