package hip

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/hipcrop"
	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/training/phantom"
)

func phantomHips(t testing.TB, number, size int) []dicomio.Input {
	pelvis := phantom.NewPelvis(number)
	content, err := pelvis.Header().Radiograph(dicomwrite.Monochrome2, pelvis.Image)
	require.NoError(t, err)
	file, err := dicomio.Open(content)
	require.NoError(t, err)
	file, err = file.WithLandmarks(pelvis.Landmarks.Encode())
	require.NoError(t, err)
	hips, err := file.Hips(t.Context(), dicomio.Preprocess{Size: size, Landmarks: hipcrop.Settings{Spacing: 0.1, Crop: 1024}}, 0)
	require.NoError(t, err)
	return hips
}

func TestRegionsAndAugmentationsEqualPythons(t *testing.T) {
	const size = 32
	rng, crop := rand.New(rand.NewPCG(1, 2)), phantomHips(t, 0, size)[0].Pixels
	var question struct {
		Picture       [size][size]int
		Polygons      [][]landmarks.Point
		Augmentations []augmentation
	}
	for i := range crop.Pix {
		crop.Pix[i] = uint8(0.8 * float64(crop.Pix[i])) // leaves autocontrast something to do
		question.Picture[i/size][i%size] = int(crop.Pix[i])
	}
	var tangled landmarks.Hip // crosses itself, and leaves the image
	for i := range tangled {
		tangled[i] = landmarks.Point{X: 300*rng.Float64() - 20, Y: 300*rng.Float64() - 20}
	}
	hips := phantomHips(t, 1, paperSize)
	outlines := []*landmarks.Hip{hips[0].Landmarks, hips[1].Landmarks, &tangled}
	for _, points := range outlines {
		var polygon []landmarks.Point
		for _, index := range []int{18, 19, 20, 21, 22, 23, 24, 25, 26, 75, 74, 73, 72, 71, 69} {
			polygon = append(polygon, points[index])
		}
		question.Polygons = append(question.Polygons, polygon)
	}
	for range 60 {
		a := drawAugmentation(size, rng)
		a.Noise = 0
		question.Augmentations = append(question.Augmentations, a)
	}
	var answer struct {
		Regions   [][]uint8
		Augmented [][]float32
	}
	oracle.Python(t, "testdata/reference.py", question, &answer)
	for i, points := range outlines {
		assert.True(t, slices.Equal(answer.Regions[i], Region(points, paperSize).Pix), "region %d", i)
	}
	for i, a := range question.Augmentations {
		require.InDeltaSlice(t, answer.Augmented[i], a.apply(crop, rng), 1e-5, "%+v", a)
	}
}

func TestAugmentationsComeAsOftenAsThePaperSays(t *testing.T) {
	const draws = 20000
	rng, shares := rand.New(rand.NewPCG(3, 4)), make([]float64, 5)
	for range draws {
		a := drawAugmentation(paperSize, rng)
		for i, applied := range []bool{a.Sharpen, a.Autocontrast, a.Blur > 0, a.Brightness != 1, !a.Erased.Empty()} {
			if applied {
				shares[i] += 1.0 / draws
			}
		}
		require.True(t, a.Erased.In(image.Rect(0, 0, paperSize, paperSize)))
	}
	assert.InDeltaSlice(t, []float64{0.15, 0.15, 0.2, 0.5, 0.3}, shares, 0.01)

	var squares float64
	for _, level := range (augmentation{Scale: 1, Noise: drawAugmentation(8, rng).Noise}).apply(image.NewGray(image.Rect(0, 0, 100, 100)), rng) {
		squares += float64(level * level)
	}
	assert.InDelta(t, 0.01, math.Sqrt(squares)/100, 0.0003)
}

func TestEachStrategyHidesHalfOfItsOwnPatches(t *testing.T) {
	region := Region(phantomHips(t, 2, paperSize)[1].Landmarks, paperSize)
	white := image.NewGray(region.Rect)
	for i := range white.Pix {
		white.Pix[i] = 255
	}
	for _, patch := range []int{8, 16, 32} {
		inRegion := map[image.Point]bool{}
		for i, level := range region.Pix {
			if level != 0 {
				inRegion[image.Pt(i%paperSize, i/paperSize).Div(patch)] = true
			}
		}
		all := paperSize * paperSize / (patch * patch)
		for strategy, eligible := range map[Strategy]int{None: 0, ROI: len(inRegion), Background: all - len(inRegion), Full: all} {
			rng, everHidden := rand.New(rand.NewPCG(5, 6)), map[image.Point]bool{}
			for range 30 {
				patches := Masking{strategy, patch, 0.5}.Draw(region, rng)
				black := slices.DeleteFunc(hide(white, patches).Pix, func(level uint8) bool { return level != 0 })
				require.Equal(t, eligible/2*patch*patch, len(black), "%s at %d", strategy, patch)
				for _, hidden := range patches {
					cell := hidden.Min.Div(patch)
					everHidden[cell] = true
					require.True(t, strategy == Full || inRegion[cell] == (strategy == ROI))
				}
			}
			assert.Len(t, everHidden, eligible, "%s at %d", strategy, patch)
		}
	}
}

func TestTheEpochKept(t *testing.T) {
	for name, c := range map[string]struct {
		aurocs []float64
		kept   int
	}{
		"a lucky epoch is passed over":  {[]float64{0.5, 0.99, 0.5, 0.5, 0.5, 0.80, 0.84, 0.82, 0.78, 0.86, 0.5}, 7},
		"fewer than five are all taken": {[]float64{0.6, 0.9, 0.7}, 2},
		"the earliest window wins":      {[]float64{0.1, 0.7, 0.3, 0.9, 0.6, 0.1, 0.7, 0.3, 0.9, 0.6}, 4},
		"the earliest epoch wins":       {[]float64{0.9, 0.7}, 0},
		"one epoch":                     {[]float64{0.4}, 0},
	} {
		var costs []float64
		for _, auroc := range c.aurocs {
			costs = append(costs, 1-auroc)
		}
		assert.Equal(t, c.kept, keptEpoch(costs), name)
	}
}

func TestThePictureShowsTheRegionAndTheMask(t *testing.T) {
	hips, masking := phantomHips(t, 3, paperSize), Masking{ROI, 16, 0.5}
	sheet := Picture(hips, masking, rand.New(rand.NewPCG(7, 8)))
	require.Equal(t, image.Pt(3*panelSide, 2*panelSide), sheet.Rect.Size())
	region := Region(hips[0].Landmarks, paperSize)
	hidden := masking.Draw(region, rand.New(rand.NewPCG(7, 8)))
	for i, level := range hips[0].Pixels.Pix {
		at := image.Pt(i%paperSize, i/paperSize)
		panel := func(column int) (red, blue uint8) {
			colour := sheet.RGBAAt(2*at.X+column*panelSide, 2*at.Y)
			return colour.R, colour.B
		}
		if slices.ContainsFunc(hidden, at.In) {
			level = 0
			red, blue := panel(1)
			require.Greater(t, red, blue)
		} else if red, blue := panel(1); (blue > red) != (region.Pix[i] != 0) {
			require.Fail(t, "the region is blue, and nothing else", "%v", at)
		}
		red, _ := panel(2)
		require.Equal(t, level, red)
	}
}

func BenchmarkAugment(b *testing.B) {
	crop, rng := phantomHips(b, 0, paperSize)[0].Pixels, rand.New(rand.NewPCG(1, 2))
	for b.Loop() {
		augment(crop, rng)
	}
}
