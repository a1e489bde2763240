package augment

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/training/phantom"
)

func TestOperationsAgreeWithTimmAndPillow(t *testing.T) {
	names := []string{
		"AutoContrast", "Equalize", "Invert", "PosterizeIncreasing", "SolarizeIncreasing", "SolarizeAdd",
		"ColorIncreasing", "ContrastIncreasing", "BrightnessIncreasing", "SharpnessIncreasing",
		"Rotate", "ShearX", "ShearY", "TranslateXRel", "TranslateYRel",
	}
	require.Len(t, operations, len(names))
	for _, sign := range []float64{1, -1} {
		var want [][]int
		oracle.Python(t, "testdata/operations.py", map[string]any{"pixels": phantom.Series(40, 1)[0].Pix, "names": names, "sign": sign}, &want)
		for i, apply := range operations {
			require.InDeltaSlice(t, want[i], apply(phantom.Series(40, 1)[0], sign*0.63, 114).Pix, 1, "%s with sign %v", names[i], sign)
		}
	}
}

func TestCropsStayInRange(t *testing.T) {
	rng, size := rand.New(rand.NewPCG(1, 1)), image.Pt(300, 260)
	var areas []float64
	for range 2000 {
		box := cropBox(size, 0.08, rng)
		require.True(t, box.In(image.Rectangle{Max: size}))
		require.Less(t, math.Abs(math.Log(float64(box.Dx())/float64(box.Dy()))), math.Log(4.0/3)+0.02)
		areas = append(areas, float64(box.Dx()*box.Dy())/float64(size.X*size.Y))
	}
	require.InDelta(t, 0.08, slices.Min(areas), 0.005)
	require.InDelta(t, 1, slices.Max(areas), 0.03)
	require.Equal(t, image.Rect(460, 0, 540, 60), cropBox(image.Pt(1000, 60), 0.5, rng), "no draw fits a strip")
}

func TestApplyFlipsHalfTheViewsAndSparesTheSource(t *testing.T) {
	source := &image.Gray{Pix: []uint8{1, 2, 3, 4}, Stride: 2, Rect: image.Rect(0, 0, 2, 2)}
	rng, input, seen := rand.New(rand.NewPCG(1, 1)), dicomio.Preprocess{Size: 2, Mean: []float64{0.5}}, map[string]int{}
	for range 1000 {
		seen[string(Policy{MinArea: 1, Flip: true}.Apply(source, input, rng).Pix)]++
		Policy{MinArea: 1, Operations: 2, Magnitude: 6}.Apply(source, input, rng)
	}
	require.Len(t, seen, 2)
	require.InDelta(t, 500, seen["\x02\x01\x04\x03"], 50)
	require.Equal(t, []uint8{1, 2, 3, 4}, source.Pix)
}

func TestWarpsKeepAFlatImageFlatAtAnySize(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		img := image.NewGray(image.Rect(0, 0, 1+rng.IntN(20), 1+rng.IntN(20)))
		flat := slices.Repeat([]uint8{201}, len(img.Pix))
		copy(img.Pix, flat)
		for _, apply := range []operation{rotate, shearX, shearY, translateX, translateY} {
			require.Equal(t, flat, apply(img, 2*rng.Float64()-1, 201).Pix)
		}
	}
}
