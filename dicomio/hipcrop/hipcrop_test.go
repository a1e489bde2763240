package hipcrop_test

import (
	"image"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/hipcrop"
	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/training/phantom"
)

var paper = dicomio.Preprocess{Size: 256, Landmarks: hipcrop.Settings{Spacing: 0.1, Crop: 1024}}

func encode(t testing.TB, header dicomwrite.Header, frames ...*image.Gray) []byte {
	content, err := header.Radiograph(dicomwrite.Monochrome1, frames...)
	require.NoError(t, err)
	return content
}

func crop(t testing.TB, content []byte, points landmarks.Pelvis, p dicomio.Preprocess) ([]dicomio.Input, error) {
	file, err := dicomio.Open(content)
	require.NoError(t, err)
	file, err = file.WithLandmarks(points.Encode())
	require.NoError(t, err)
	return file.Hips(t.Context(), p, 0)
}

func mustCrop(t testing.TB, pelvis phantom.Pelvis, p dicomio.Preprocess) []dicomio.Input {
	hips, err := crop(t, encode(t, pelvis.Header(), pelvis.Image), pelvis.Landmarks, p)
	require.NoError(t, err)
	return hips
}

// rings puts every point of each hip on a circle of 20 mm.
func rings(right, left landmarks.Point) (pelvis landmarks.Pelvis) {
	for side, centre := range []landmarks.Point{right, left} {
		for i := range landmarks.PerHip {
			sin, cos := math.Sincos(float64(i))
			pelvis[side][i] = landmarks.Point{X: centre.X + 20*cos, Y: centre.Y + 20*sin}
		}
	}
	return pelvis
}

func noise(width, height int, spacing float64, points landmarks.Pelvis) phantom.Pelvis {
	pelvis := phantom.Pelvis{Image: image.NewGray(image.Rect(0, 0, width, height)), Spacing: spacing, Landmarks: points}
	_, _ = rand.NewChaCha8([32]byte{}).Read(pelvis.Image.Pix)
	return pelvis
}

func TestCropsEqualSciPys(t *testing.T) {
	type question struct {
		Pixels      []byte
		Width, Size int
		Spacing     float64
		Pelvis      landmarks.Pelvis
	}
	var questions []question
	var got [][]dicomio.Input
	add := func(pelvis phantom.Pelvis, hips []dicomio.Input) {
		questions = append(questions, question{pelvis.Image.Pix, pelvis.Image.Stride, hips[0].Pixels.Stride, pelvis.Spacing, pelvis.Landmarks})
		got = append(got, hips)
	}
	small, corners := paper, rings(landmarks.Point{X: 22, Y: 23}, landmarks.Point{X: 95, Y: 88})
	small.Size = 96
	// Noise shows any shift. These crops are pushed back inside at all four edges, or lie just within.
	for _, pelvis := range []phantom.Pelvis{
		phantom.NewPelvis(0), noise(861, 790, 0.143, corners), noise(1200, 1100, 0.1, corners), noise(2400, 2231, 0.05, corners),
		noise(1700, 1501, 0.075, rings(landmarks.Point{X: 55.55, Y: 54}, landmarks.Point{X: 70, Y: 58.21})),
	} {
		add(pelvis, mustCrop(t, pelvis, paper))
	}
	add(phantom.NewPelvis(1), mustCrop(t, phantom.NewPelvis(1), small))

	content, err := os.ReadFile(oracle.Shared(t, "dicom", "public", "RG2_JPLL.dcm"))
	require.NoError(t, err)
	file, err := dicomio.Open(content)
	require.NoError(t, err)
	display, err := file.Display(t.Context(), 0)
	require.NoError(t, err)
	radiograph := phantom.Pelvis{Image: display.(*image.Gray), Spacing: 0.2, Landmarks: rings(landmarks.Point{X: 60, Y: 170}, landmarks.Point{X: 180, Y: 174})}
	hips, err := crop(t, content, radiograph.Landmarks, paper)
	require.NoError(t, err)
	add(radiograph, hips)

	var answers [][]struct {
		Levels []float64
		Points [][2]float64
	}
	oracle.Python(t, "testdata/crop.py", questions, &answers)
	for number, hips := range got {
		for side, hip := range hips {
			want, worst := answers[number][side], 0.0
			for i, level := range hip.Pixels.Pix {
				worst = max(worst, math.Abs(float64(level)-want.Levels[i]))
			}
			assert.Less(t, worst, 0.500001, "case %d, %s: only the rounding to 8 bits may differ", number, hip.Hip)
			for i, p := range hip.Landmarks {
				require.InDeltaSlice(t, want.Points[i][:], []float64{p.X, p.Y}, 1e-9)
			}
		}
	}
}

func TestAMirroredPelvisSwapsTheCrops(t *testing.T) {
	pelvis := phantom.NewPelvis(4)
	mirrored := pelvis.Mirrored()
	// The crop's origin is truncated, which moves a mirrored crop by one pixel of 0.1 mm.
	for side := range mirrored.Landmarks {
		for i := range landmarks.PerHip {
			mirrored.Landmarks[side][i].X += 0.1
		}
	}
	hips, swapped := mustCrop(t, pelvis, paper), mustCrop(t, mirrored, paper)
	assert.Equal(t, []landmarks.Side{landmarks.Right, landmarks.Left}, []landmarks.Side{hips[0].Hip, hips[1].Hip})
	assert.NotEqual(t, hips[0].Pixels.Pix, hips[1].Pixels.Pix)
	for side, hip := range hips {
		assert.True(t, slices.Equal(hip.Pixels.Pix, swapped[1-side].Pixels.Pix))
		centre := pelvis.Landmarks[side].Centre()
		assert.InDelta(t, (centre.X-51.2)/pelvis.Spacing, hip.Box.Min.X, 1)
		assert.InDelta(t, 102.4/pelvis.Spacing, hip.Box.Dy(), 1)
	}
}

func TestAFlatCropIsBlack(t *testing.T) {
	pelvis := phantom.NewPelvis(0)
	for i := range pelvis.Image.Pix {
		pelvis.Image.Pix[i] = 77
	}
	assert.Zero(t, slices.Max(mustCrop(t, pelvis, paper)[0].Pixels.Pix))
}

func TestRefusalsNameTheCause(t *testing.T) {
	pelvis := noise(600, 280, 0.5, rings(landmarks.Point{X: 60, Y: 70}, landmarks.Point{X: 240, Y: 70}))
	spaced := func(tags map[tag.Tag]string) []byte { return encode(t, dicomwrite.Header{Other: tags}, pelvis.Image) }
	for spacing, cause := range map[string]string{
		"": "no_pixel_spacing", `0.5\0.4`: "square", `1\1`: "radiograph's is from", `0\0`: "radiograph's is from", `-0.5\-0.5`: "radiograph's is from",
		`NaN\NaN`: "radiograph's is from", `0.5\NaN`: "square", `a\b`: "not two numbers", `0.3\0.3`: "crop_does_not_fit: the image covers 180.0 x 84.0 mm",
	} {
		_, err := crop(t, spaced(map[tag.Tag]string{tag.PixelSpacing: spacing}), pelvis.Landmarks, paper)
		assert.ErrorContains(t, err, cause, spacing)
	}
	want := mustCrop(t, pelvis, paper)
	for _, tags := range []map[tag.Tag]string{
		{tag.ImagerPixelSpacing: `0.5\0.5`}, {tag.PixelSpacing: "", tag.ImagerPixelSpacing: `0,5\0,5`}, {tag.PixelSpacing: `0.5\0.501`, tag.ImagerPixelSpacing: `0.6\0.6`},
	} {
		got, err := crop(t, spaced(tags), pelvis.Landmarks, paper)
		require.NoError(t, err, tags)
		assert.Equal(t, want, got, tags)
	}

	content := encode(t, pelvis.Header(), pelvis.Image)
	scaled := func(factor float64) (points landmarks.Pelvis) {
		for side, hip := range pelvis.Landmarks {
			for i, p := range hip {
				points[side][i] = landmarks.Point{X: factor * p.X, Y: factor * p.Y}
			}
		}
		return points
	}
	for cause, points := range map[string]landmarks.Pelvis{
		"outside the image of 300.0 x 140.0 mm": scaled(2), "right femoral head 4.0 mm wide": scaled(0.1),
		"left femoral head 0.0 mm wide": {pelvis.Landmarks[0]}, "sides are swapped": {pelvis.Landmarks[1], pelvis.Landmarks[0]},
	} {
		_, err := crop(t, content, points, paper)
		assert.ErrorContains(t, err, cause)
	}
	pelvis.Landmarks[0][0].Y = 200
	_, err := crop(t, content, pelvis.Landmarks, paper)
	assert.NoError(t, err, "the shaft may leave the image")
	_, err = crop(t, encode(t, pelvis.Header(), pelvis.Image, pelvis.Image), pelvis.Landmarks, paper)
	assert.ErrorContains(t, err, "2 frames")

	file, err := dicomio.Open(content)
	require.NoError(t, err)
	_, err = file.Input(t.Context(), 0, paper)
	assert.ErrorIs(t, err, dicomio.ErrNoLandmarks, "a whole image never passes for a hip")
	_, err = file.Hips(t.Context(), paper, 0)
	assert.ErrorIs(t, err, dicomio.ErrNoLandmarks)
}

func BenchmarkBothHips(b *testing.B) {
	pelvis := noise(3000, 2500, 0.143, rings(landmarks.Point{X: 120, Y: 170}, landmarks.Point{X: 300, Y: 175}))
	content := encode(b, pelvis.Header(), pelvis.Image)
	for b.Loop() {
		_, err := crop(b, content, pelvis.Landmarks, paper)
		require.NoError(b, err)
	}
}
