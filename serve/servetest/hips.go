package servetest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/hipcrop"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/phantom"
)

var hipCrop = dicomio.Preprocess{Size: Size, Mean: []float64{0.5}, Std: []float64{0.5}, Landmarks: hipcrop.Settings{Spacing: 0.1, Crop: 1024}}

// Hips is a bundle that needs landmarks.
var Hips = Spec{Classes: []string{"osteoarthritis"}, Edit: func(m *bundle.Manifest) { m.Preprocess = hipCrop }}

// Pelvis is a phantom's files, and the score that the default model of Hips owes each of landmarks.Sides.
type Pelvis struct {
	DICOM, Landmarks []byte
	Scores           [2]float64
}

// NewPelvis computes the scores in Go.
func NewPelvis(t testing.TB, drawn phantom.Pelvis) (p Pelvis) {
	var err error
	p.Landmarks = drawn.Landmarks.Encode()
	p.DICOM, err = drawn.Header().Radiograph(dicomwrite.Monochrome1, drawn.Image)
	require.NoError(t, err)
	file, err := dicomio.Open(p.DICOM)
	require.NoError(t, err)
	file, err = file.WithLandmarks(p.Landmarks)
	require.NoError(t, err)
	hips, err := file.Hips(t.Context(), hipCrop, 0)
	require.NoError(t, err)
	for side, hip := range hips {
		input := make([]float32, Size*Size)
		hip.Floats(input)
		p.Scores[side] = Hips.expected(bundle.DefaultAlias, input)[0]
	}
	return p
}
