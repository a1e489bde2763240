package httpapi_test

import (
	"encoding/binary"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/serve/oip"
	"github.com/currimae/currimae/serve/servetest"
)

const infer = "/v2/models/ge2/infer"

func inference(t *testing.T, datatype string, shape []int, data any) []byte {
	text, err := json.Marshal(oip.Object{"id": "7", "inputs": []oip.Object{{"name": "image", "datatype": datatype, "shape": shape, "data": data}}})
	require.NoError(t, err)
	return text
}

func TestInferenceInJSON(t *testing.T) {
	spec := servetest.Spec{}
	s := start(t, spec.Write(t))
	const second = servetest.Picture(2)
	version := s.engine.Models()[0].Bundle.Version()
	for _, request := range [][]byte{
		inference(t, "FP32", []int{2, 1, 8, 8}, slices.Concat(picture.Input(), second.Input())),
		inference(t, "BYTES", []int{2}, [][]byte{picture.PNG(t), second.PNG(t)}),
		inference(t, "BYTES", []int{1}, [][]byte{servetest.DICOM(t, picture, second)}),
	} {
		answer := s.post("/v2/models/default/versions/"+version+"/infer", request)
		assert.Contains(t, string(answer.body), `{"model_name":"ge2","model_version":"`+version+
			`","id":"7","outputs":[{"name":"scores","datatype":"FP32","shape":[2,3],"data":[`)
		outputs := decode[struct {
			Outputs []struct {
				Data []float64 `json:"data"`
			} `json:"outputs"`
		}](t, answer.body).Outputs
		require.Len(t, outputs, 1)
		assert.InDeltaSlice(t, slices.Concat(spec.Expected("ge2", picture), spec.Expected("ge2", second)), outputs[0].Data, tolerance)
	}
}

func TestInferenceInBinary(t *testing.T) {
	spec := servetest.Spec{}
	answer := start(t, spec.Write(t)).post(infer, picture.PNG(t), oip.LengthHeader, "0")
	length, err := strconv.Atoi(answer.header.Get(oip.LengthHeader))
	require.NoError(t, err)
	assert.Contains(t, string(answer.body[:length]), `"shape":[1,3],"parameters":{"binary_data_size":12}}]}`)
	scores := make([]float32, 3)
	_, err = binary.Decode(answer.body[length:], binary.LittleEndian, scores)
	require.NoError(t, err)
	assert.InDeltaSlice(t, spec.Expected("ge2", picture), scores, tolerance)
}

func TestInferenceErrorsAreOneString(t *testing.T) {
	s, file := start(t, servetest.Spec{}.Write(t)), picture.PNG(t)
	for want, answer := range map[string]reply{
		"400 bad_tensor: .*outside 0..1":  s.post(infer, inference(t, "FP32", []int{1, 1, 8, 8}, slices.Repeat([]int{255}, 64))),
		"400 bad_request: .*not valid":    s.post(infer, file),
		"400 .*file 1 has several":        s.post(infer, inference(t, "BYTES", []int{2}, [][]byte{file, servetest.DICOM(t, 1, 2)})),
		"415 unknown_format: file 1":      s.post(infer, inference(t, "BYTES", []int{2}, [][]byte{file, []byte("not an image")})),
		"404 .*only version":              s.get("/v2/models/ge2/versions/1"),
		"404 unknown_model":               s.get("/v2/models/ge4/ready"),
		"404 not_found":                   s.send(http.MethodPost, "/v2/repository/models/ge2/unload", nil),
		"400 .*no files or configuration": s.post("/v2/repository/models/ge2/load", []byte(`{"parameters":{"config":"{}"}}`)),
	} {
		assert.Regexp(t, want, fmt.Sprint(answer.status, " ", decode[map[string]string](t, answer.body)["error"]))
	}
}

func TestTritonClient(t *testing.T) {
	python := os.Getenv("CURRIMAE_TOOLS_PYTHON")
	if python == "" {
		t.Skip("CURRIMAE_TOOLS_PYTHON does not name a Python that has tritonclient")
	}
	t.Setenv("CURRIMAE_PYTHON", python)
	spec := servetest.Spec{}
	s := start(t, spec.Write(t))
	var answer struct {
		Health  []bool
		Shapes  [][]int
		Models  []string
		Scores  map[string][]float64
		Top     []string
		Refusal string
	}
	question := oip.Object{"address": s.Listener.Addr().String(), "tensor": picture.Input(), "file": servetest.DICOM(t, picture)}
	oracle.Python(t, "testdata/triton.py", question, &answer)

	want := spec.Expected("ge2", picture)
	assert.Equal(t, []bool{true, true, true, false}, answer.Health)
	assert.Equal(t, [][]int{{-1, 1, 8, 8}, {-1, 3}, {1, 8, 8}}, answer.Shapes)
	assert.Equal(t, []string{"soup", "m2", "m3", "ge2", "ge3"}, answer.Models)
	assert.Len(t, answer.Scores, 6)
	for way, scores := range answer.Scores {
		assert.InDeltaSlice(t, want, scores, tolerance, way)
	}
	best := slices.Index(want, slices.Max(want))
	require.Len(t, answer.Top, 2)
	assert.Regexp(t, fmt.Sprintf(`^0\.\d+:%d:%s$`, best, s.engine.Models()[0].Bundle.Classes[best]), answer.Top[0])
	assert.Contains(t, answer.Refusal, "outside 0..1")
}
