package httpapi_test

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/servetest"
)

func TestAttentionAndPictureComeOnlyWhenAskedFor(t *testing.T) {
	s, file := start(t, servetest.Spec{}.Write(t)), servetest.DICOM(t, picture)
	plain := s.post(predict, file)
	assert.NotRegexp(t, "attention|picture|size", string(plain.body))
	assert.Regexp(t, `^queue;dur=[\d.]+, decode;dur=[\d.]+, inference;dur=[\d.]+$`, plain.header.Get("Server-Timing"))

	result := decode[prediction](t, s.post(predict+"?attention=true&picture=100", file).body).Results[0]
	assert.Equal(t, decode[prediction](t, plain.body).Results[0].Scores, result.Scores)
	var want []float32
	for _, value := range picture.Input() {
		want = append(want, value*(1+2)/2) // the mean of the two members' maps
	}
	assert.Len(t, result.Attention, servetest.Size)
	assert.InDeltaSlice(t, want, slices.Concat(result.Attention...), tolerance)
	shown, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(result.Picture, "data:image/png;base64,"))
	require.NoError(t, err)
	assert.Equal(t, pacstest.Pictures(t, file), pacstest.Pictures(t, shown))
	assert.Equal(t, []int{servetest.Size, servetest.Size}, result.Size)

	for _, query := range []string{"attention=maybe", "picture=0", "picture=9999"} {
		assert.Equal(t, http.StatusBadRequest, s.post(predict+"?"+query, file).status, query)
	}
}

func TestUnsuitableImagesGetNoScores(t *testing.T) {
	spec := servetest.Spec{PixelCheck: true, Edit: func(m *bundle.Manifest) { m.Accept.BodyParts = []string{"CHEST"} }}
	s, black := start(t, spec.Write(t)), servetest.Black
	require.Equal(t, http.StatusOK, s.post(predict, servetest.DICOM(t, picture)).status)
	oneBlink := servetest.DICOM(t, 1, 2, black, 4)
	for name, answer := range map[string]reply{
		"a knee":             s.post(predict, servetest.Instance(t, dicomwrite.Header{BodyPart: "KNEE"}, picture)),
		"a blank":            s.post(predict, black.PNG(t)),
		"half a volume":      s.post(predict, servetest.DICOM(t, 1, black, black, 4)),
		"a blank tensor":     s.post(infer, inference(t, "FP32", []int{1, 1, 8, 8}, black.Input())),
		"a row of a v2 call": s.post(infer, inference(t, "BYTES", []int{1}, [][]byte{oneBlink})),
	} {
		assert.Equal(t, http.StatusUnprocessableEntity, answer.status, name)
		assert.Contains(t, string(answer.body), "not_scored", name)
		assert.NotContains(t, string(answer.body), "viral", name)
	}

	answer := s.post(predict, oneBlink)
	assert.Equal(t, http.StatusUnprocessableEntity, answer.status)
	frames := decode[prediction](t, answer.body).Results
	require.Len(t, frames, 4)
	assert.Equal(t, "not_scored", frames[2].Error.Code)
	assert.Empty(t, frames[2].Scores)
	assert.InDeltaSlice(t, spec.Expected("ge2", 4), frames[3].Scores.inOrder(), tolerance)
}
