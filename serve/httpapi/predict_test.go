package httpapi_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/httpapi"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/servetest"
)

const picture = servetest.Picture(1)

func gzipped(t testing.TB, content []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(content)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.Bytes()
}

func TestPredictionHasTheDocumentedForm(t *testing.T) {
	spec := servetest.Spec{Edit: func(m *bundle.Manifest) { m.Thresholds = map[string]float32{"viral": 1, "bacterial": 0, "other": 1} }}
	s := start(t, spec.Write(t))
	answer := s.post(predict, picture.PNG(t))
	require.Equal(t, http.StatusOK, answer.status)
	const ordered = `{"viral":S,"bacterial":S,"other":S}`
	assert.Equal(t, `{"model":"ge2","version":"`+s.engine.Models()[0].Bundle.Version()+`","task":"multilabel","precision":"fp32",`+
		`"results":[{"frame":0,"box":[0,0,8,8],"scores":`+ordered+`,"positive":["bacterial"],`+
		`"members":{"soup":`+ordered+`,"m2":`+ordered+"}}]}\n", regexp.MustCompile(`0\.\d+`).ReplaceAllString(string(answer.body), "S"))
	result := decode[prediction](t, answer.body).Results[0]
	assert.InDeltaSlice(t, spec.Expected("ge2", picture), result.Scores.inOrder(), tolerance)
	assert.InDeltaSlice(t, spec.Expected("m2", picture), result.Members["m2"].inOrder(), tolerance)
}

func TestAFileIsScoredHoweverItIsSent(t *testing.T) {
	spec := servetest.Spec{}
	s, file := start(t, spec.Write(t)), picture.PNG(t)
	for name, answer := range map[string]reply{
		"called a form":    s.post(predict, file, "Content-Type", "application/x-www-form-urlencoded"),
		"called multipart": s.post(predict, file, "Content-Type", multipartType),
		"as a part":        s.post(predict, form(t, file), "Content-Type", multipartType),
		"compressed":       s.post(predict, gzipped(t, file), "Content-Encoding", "gzip"),
		"chunked":          s.send(http.MethodPost, predict, io.MultiReader(bytes.NewReader(file))),
		"as DICOM":         s.post(predict, servetest.DICOM(t, picture), "Content-Type", "image/png"),
	} {
		require.Equal(t, http.StatusOK, answer.status, "%s: %s", name, answer.body)
		assert.InDeltaSlice(t, spec.Expected("ge2", picture), decode[prediction](t, answer.body).Results[0].Scores.inOrder(), tolerance, name)
	}
}

func TestBadPartFailsAloneAndShowsInTheStatus(t *testing.T) {
	spec := servetest.Spec{}
	s := start(t, spec.Write(t))
	answer := s.post(predict, form(t, servetest.DICOM(t, 1, 2), []byte("not an image"), servetest.Picture(3).PNG(t)), "Content-Type", multipartType)
	assert.Equal(t, http.StatusUnsupportedMediaType, answer.status)
	predicted := decode[prediction](t, answer.body)
	assert.Contains(t, predicted.Error.Message, "file 1: ")
	require.Len(t, predicted.Results, 4)
	for index, want := range []struct {
		file, frame int
		picture     servetest.Picture
	}{{0, 0, 1}, {0, 1, 2}, {1, 0, 0}, {2, 0, 3}} {
		result := predicted.Results[index]
		assert.Equal(t, []int{want.file, want.frame}, []int{result.File, result.Frame})
		if want.file == 1 {
			assert.Equal(t, "unknown_format", result.Error.Code)
			assert.Nil(t, result.Scores)
		} else {
			assert.InDeltaSlice(t, spec.Expected("ge2", want.picture), result.Scores.inOrder(), tolerance)
		}
	}
}

func TestMultipartCutAnywhereIsRefused(t *testing.T) {
	s := start(t, servetest.Spec{}.Write(t))
	whole := form(t, picture.PNG(t), picture.PNG(t))
	for length := range len(whole) - len("\r\n") {
		answer := s.post(predict, whole[:length], "Content-Type", multipartType)
		require.Contains(t, []int{http.StatusBadRequest, http.StatusUnsupportedMediaType}, answer.status, "cut after %q", whole[:length])
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	s := start(t, servetest.Spec{Flaw: servetest.NaNForBlack}.Write(t))
	file, huge := picture.PNG(t), make([]byte, maxBody+1)
	for _, test := range []struct {
		want   string
		answer reply
	}{
		{"400 empty", s.post(predict, nil)},
		{"400 empty", s.post(predict, form(t), "Content-Type", multipartType)},
		{"400 truncated", s.post(predict, file[:len(file)/2])},
		{"400 bad_request", s.post(predict, file, "Content-Encoding", "gzip")},
		{"404 unknown_model", s.post("/v1/models/ge4/predict", file)},
		{"404 not_found", s.get("/v1")},
		{"405 method_not_allowed", s.get(predict)},
		{"413 too_large", s.post(predict, huge)},
		{"413 too_large", s.send(http.MethodPost, predict, io.MultiReader(bytes.NewReader(huge)))},
		{"413 too_large", s.post(predict, gzipped(t, huge), "Content-Encoding", "gzip")},
		{"413 too_large", s.post(predict, form(t, slices.Repeat([][]byte{file}, 257)...), "Content-Type", multipartType)},
		{"415 unknown_format", s.post(predict, huge[:maxBody])},
		{"415 unsupported", s.post(predict, file, "Content-Encoding", "br")},
		{"500 bad_scores", s.post(predict, servetest.Black.PNG(t))},
	} {
		refused := decode[prediction](t, test.answer.body)
		assert.Equal(t, test.want, fmt.Sprint(test.answer.status, " ", refused.Error.Code))
		assert.NotEmpty(t, refused.Error.Message)
		assert.Empty(t, refused.Results)
	}
	assert.Zero(t, s.engine.Budget().InUse())
}

// begin sends a request's headers and the start of its body on a connection of its own.
func (s server) begin(length int, start []byte) net.Conn {
	connection, err := net.Dial("tcp", s.Listener.Addr().String())
	require.NoError(s.t, err)
	s.t.Cleanup(func() { connection.Close() })
	_, err = fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n%s", predict, length, start)
	require.NoError(s.t, err)
	return connection
}

func assertOverloaded(t *testing.T, connection net.Conn) {
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	require.NoError(t, err)
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, http.StatusServiceUnavailable, response.StatusCode)
	assert.Equal(t, "1", response.Header.Get("Retry-After"))
	assert.Equal(t, "overloaded", decode[prediction](t, content).Error.Code)
}

func TestOverloadIsRefusedAtOnceAndHangingUpFreesAPlace(t *testing.T) {
	gate := servetest.NewGate()
	defer gate.Open()
	config := servetest.Spec{}.Write(t)
	config.Observer, config.Queue, config.Runtime.Threads = gate, 1, 1
	s, file := start(t, config), picture.PNG(t)
	var accepted sync.WaitGroup
	accepted.Go(func() { assert.Equal(t, http.StatusOK, s.post(predict, file).status) })
	servetest.Await(t, func() bool { return gate.Runs.Load() == 1 })
	impatient := s.begin(len(file), file)
	servetest.Await(t, func() bool { return s.engine.Queued() == 2 })

	assertOverloaded(t, s.begin(maxBody, nil))                   // before any of the body is sent
	assertOverloaded(t, s.begin(maxBody, make([]byte, maxBody))) // and for a client that reads only after sending

	require.NoError(t, impatient.Close())
	servetest.Await(t, func() bool { return s.engine.Queued() == 1 })
	gate.Open()
	accepted.Wait()
	assert.EqualValues(t, 1, gate.Results.Load())
}

func TestUploadsShareOneBudgetAndIdleOnesHoldLittle(t *testing.T) {
	config := servetest.Spec{}.Write(t)
	config.Memory, config.Queue = 36*memory.MiB, 1
	s := start(t, config)
	for range 20 {
		s.begin(maxBody, []byte("x"))
	}
	servetest.Await(t, func() bool { return s.engine.Budget().InUse() == 20*64<<10 })
	assert.Equal(t, http.StatusOK, s.post(predict, picture.PNG(t)).status)

	s.begin(maxBody, make([]byte, memory.MiB))
	servetest.Await(t, func() bool { return s.engine.Budget().InUse() > maxBody })
	assertOverloaded(t, s.begin(maxBody, make([]byte, memory.MiB)))
}

func TestReadinessAndHeldRequests(t *testing.T) {
	s := unready(t, servetest.Spec{}.Write(t))
	statuses := func() (found []int) {
		for _, path := range []string{"/healthz", "/v2/health/live", "/readyz", "/v2/health/ready", "/v2/models/ge2/ready"} {
			found = append(found, s.get(path).status)
		}
		return found
	}
	var early sync.WaitGroup
	early.Go(func() { assert.Equal(t, http.StatusOK, s.post(predict, picture.PNG(t)).status) })
	assert.Equal(t, []int{200, 200, 503, 400, 400}, statuses())
	s.api.Start(&httpapi.Backend{Engine: s.engine})
	assert.Equal(t, []int{200, 200, 200, 200, 200}, statuses())
	early.Wait()

	list := string(s.get("/v1/models").body)
	assert.Contains(t, list, `{"default":"ge2","models":[{"name":"soup",`)
	assert.Contains(t, list, `"thresholds":{"viral":0.5,"bacterial":0.5,"other":0.5},"members":["soup","m2"]`)
}

func TestMetricsAndLogCountRequestsAndNameNoPatient(t *testing.T) {
	s := start(t, servetest.Spec{}.Write(t))
	s.post(predict+"?patient=Jane-Doe", form(t, picture.PNG(t), picture.PNG(t)), "Content-Type", multipartType)
	s.post(predict, []byte("Jane-Doe"))
	s.post("/v1/models/Jane-Doe/predict", nil)
	s.post("/v2/models/ge2/infer", []byte(`{"Jane-Doe":`))
	s.get("/Jane-Doe")
	exposed := string(s.get("/metrics").body)
	for _, line := range []string{
		`currimae_requests_total{model="ge2",outcome="ok",route="/v1/models/:model/predict"} 1`,
		`currimae_requests_total{model="ge2",outcome="unknown_format",route="/v1/models/:model/predict"} 1`,
		`currimae_requests_total{model="",outcome="unknown_model",route="/v1/models/:model/predict"} 1`,
		`currimae_request_duration_seconds_count{model="ge2"} 1`,
		`currimae_decode_duration_seconds_count{model="ge2"} 2`,
		`currimae_queue_duration_seconds_count{model="ge2"} 2`,
		`currimae_inference_duration_seconds_count{model="ge2"} 2`,
		`currimae_score_count{class="viral",model="ge2"} 2`,
		`currimae_batch_size_sum 4`,
		`currimae_queue_depth 0`,
		`currimae_model_info{device="cpu",model="ge3",precision="fp32",version="` + s.engine.Models()[0].Bundle.Version() + `"} 1`,
	} {
		assert.Contains(t, exposed, line+"\n")
	}
	s.Close()
	assert.Contains(t, s.log.String(), "outcome=unknown_format")
	assert.NotContains(t, exposed+s.log.String(), "Jane")
}

func FuzzPredict(f *testing.F) {
	s := start(f, servetest.Spec{}.Write(f))
	f.Add(form(f, picture.PNG(f), nil), multipartType, "")
	f.Add(gzipped(f, form(f, picture.PNG(f))), multipartType, "gzip")
	f.Fuzz(func(t *testing.T, body []byte, contentType, encoding string) {
		request := httptest.NewRequest(http.MethodPost, predict, bytes.NewReader(body))
		request.Header = http.Header{"Content-Type": {contentType}, "Content-Encoding": {encoding}}
		recorder := httptest.NewRecorder()
		s.api.ServeHTTP(recorder, request)
		s.log.Reset()
		require.Less(t, recorder.Code, http.StatusInternalServerError, "%s", recorder.Body)
		require.Equal(t, recorder.Code == http.StatusOK, decode[prediction](t, recorder.Body.Bytes()).Error.Code == "")
		require.Zero(t, s.engine.Budget().InUse())
	})
}
