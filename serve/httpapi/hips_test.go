package httpapi_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/phantom"
)

type named struct {
	name    string
	content []byte
}

func (s server) postNamed(query string, files ...named) (int, prediction) {
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	for _, file := range files {
		part, err := writer.CreateFormFile("file", file.name)
		require.NoError(s.t, err)
		_, _ = part.Write(file.content)
	}
	require.NoError(s.t, writer.Close())
	got := s.post(predict+query, body.Bytes(), "Content-Type", writer.FormDataContentType())
	return got.status, decode[prediction](s.t, got.body)
}

// assertHips checks the results from first on, which are those of the image that was sent as file.
func assertHips(t *testing.T, got prediction, first, file int, want [2]float64, delta float64) {
	t.Helper()
	for side, name := range []string{"right", "left"} {
		result := got.Results[first+side]
		assert.Equal(t, []any{file, 0, name}, []any{result.File, result.Frame, result.Hip})
		assert.InDelta(t, want[side], result.Scores["osteoarthritis"], delta)
	}
}

func TestHipsArePairedWithTheirLandmarks(t *testing.T) {
	s := start(t, servetest.Hips.Write(t))
	a, b := servetest.NewPelvis(t, phantom.NewPelvis(1)), servetest.NewPelvis(t, phantom.NewPelvis(2))
	image, points := named{"a.dcm", a.DICOM}, named{"points.txt", a.Landmarks}
	for file, files := range [][]named{{image, points}, {points, image}} {
		status, got := s.postNamed("", files...)
		require.Equal(t, http.StatusOK, status)
		require.Len(t, got.Results, 2)
		assertHips(t, got, 0, file, a.Scores, tolerance)
	}

	status, got := s.postNamed("", named{"B.PTS", b.Landmarks}, image, named{"b.dcm", b.DICOM}, named{"a.dcm.pts", a.Landmarks})
	require.Equal(t, http.StatusOK, status)
	assertHips(t, got, 0, 1, a.Scores, tolerance)
	assertHips(t, got, 2, 2, b.Scores, tolerance)

	status, got = s.postNamed("", image, named{"a.pts", a.Landmarks}, named{"b.dcm", b.DICOM}, named{"c.pts", b.Landmarks})
	require.Equal(t, http.StatusUnprocessableEntity, status)
	assertHips(t, got, 0, 0, a.Scores, tolerance)
	assert.Equal(t, "no_landmarks", got.Results[2].Error.Code, "what is left over is not paired")
	assert.Contains(t, got.Results[3].Error.Message, "file 3: no image came")

	for code, files := range map[string][]named{
		"bad_request":      {image, image, named{"a.pts", a.Landmarks}},
		"bad_landmarks":    {image, named{"a.pts", a.Landmarks[:100]}},
		"no_pixel_spacing": {named{"a.png", servetest.Picture(1).PNG(t)}, points},
	} {
		_, got = s.postNamed("", files...)
		assert.Equal(t, code, got.Error.Code)
	}
	assert.Equal(t, "no_landmarks", decode[prediction](t, s.post(predict, a.DICOM).body).Error.Code)
	assert.Equal(t, "bad_landmarks", decode[prediction](t, s.post(predict, a.Landmarks).body).Error.Code)
	v2 := fmt.Sprintf(`{"inputs":[{"name":"file","datatype":"BYTES","shape":[1],"data":[%q]}]}`, base64.StdEncoding.EncodeToString(a.DICOM))
	assert.Contains(t, string(s.post("/v2/models/default/infer", []byte(v2)).body), "no_landmarks: the model needs landmarks, which this protocol cannot carry")
}

func TestAMirroredPelvisSwapsTheScoresAndMirrorsTheMaps(t *testing.T) {
	s, drawn := start(t, servetest.Hips.Write(t)), phantom.NewPelvis(3)
	for i := range drawn.Landmarks[1] {
		drawn.Landmarks[1][i].Y -= 18 // so that even a tiny random network tells the hips apart
	}
	pelvis, mirrored := servetest.NewPelvis(t, drawn), servetest.NewPelvis(t, drawn.Mirrored())
	_, plain := s.postNamed("?attention=true", named{"a", pelvis.DICOM}, named{"b", pelvis.Landmarks})
	_, swapped := s.postNamed("?attention=true", named{"a", mirrored.DICOM}, named{"b", mirrored.Landmarks})
	const oneStep = 0.001 // the origin of a crop is truncated to 0.1 mm
	require.Greater(t, math.Abs(pelvis.Scores[0]-pelvis.Scores[1]), 4*oneStep)
	assertHips(t, plain, 0, 0, pelvis.Scores, tolerance)
	assertHips(t, swapped, 0, 0, [2]float64{pelvis.Scores[1], pelvis.Scores[0]}, oneStep)
	for y, row := range plain.Results[0].Attention {
		for x, weight := range row {
			require.InDelta(t, weight, swapped.Results[1].Attention[y][len(row)-1-x], 0.02)
		}
	}
}

func TestOneHipIsScoredWhereTheOtherIsDeclined(t *testing.T) {
	spec, drawn := servetest.Hips, phantom.NewPelvis(0)
	spec.PixelCheck = true // which knows noise, so the right hip gets squares of noise and the left is blank
	width, square := drawn.Image.Stride, int(12.8/drawn.Spacing)
	for i := range drawn.Image.Pix {
		if drawn.Image.Pix[i] = 0; i%width < width/2 {
			drawn.Image.Pix[i] = uint8(rand.NewPCG(uint64(i%width/square), uint64(i/width/square)).Uint64())
		}
	}
	pelvis := servetest.NewPelvis(t, drawn)
	status, got := start(t, spec.Write(t)).postNamed("", named{"a", pelvis.DICOM}, named{"b", pelvis.Landmarks})
	require.Equal(t, http.StatusUnprocessableEntity, status)
	require.Len(t, got.Results, 2)
	assert.InDelta(t, pelvis.Scores[0], got.Results[0].Scores["osteoarthritis"], tolerance)
	assert.Equal(t, []string{"left", "not_scored"}, []string{got.Results[1].Hip, got.Results[1].Error.Code})
	assert.Contains(t, got.Error.Message, "left hip: ")
}

func TestOtherBundlesNameNoHip(t *testing.T) {
	s := start(t, servetest.Spec{}.Write(t))
	assert.NotContains(t, string(s.post(predict, servetest.DICOM(t, 1)).body), "hip")
	assert.NotContains(t, string(s.get("/v1/models").body), "landmarks")
}
