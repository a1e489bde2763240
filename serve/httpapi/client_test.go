package httpapi_test

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/access"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/httpapi"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/metrics"
	"github.com/currimae/currimae/serve/servetest"
)

const (
	tolerance = 1e-5
	maxBody   = 8 * memory.MiB
	predict   = "/v1/models/default/predict"
)

type server struct {
	*httptest.Server
	t      testing.TB
	api    *httpapi.API
	engine *engine.Engine
	log    *bytes.Buffer // to be read after Close
}

// unready is a server whose engine is loaded, and not yet given to its API.
func unready(t testing.TB, config engine.Config) server {
	observer, log := metrics.New(), &bytes.Buffer{}
	if config.Observer == nil {
		config.Observer = observer
	}
	scorer := servetest.Open(t, config)
	require.NoError(t, observer.Watch(scorer))
	listening := httptest.NewUnstartedServer(nil)
	guard, err := access.NewGuard(access.Config{}, listening.Listener.Addr())
	require.NoError(t, err)
	api := httpapi.New(httpapi.Options{Log: slog.New(slog.NewTextHandler(log, nil)), Metrics: observer, Guard: guard, MaxBody: maxBody})
	listening.Config.Handler = api
	listening.Start()
	t.Cleanup(listening.Close)
	return server{listening, t, api, scorer, log}
}

func start(t testing.TB, config engine.Config) server {
	started := unready(t, config)
	started.api.Start(&httpapi.Backend{Engine: started.engine, Reload: func(context.Context) error { return nil }})
	return started
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// send takes headers as pairs of name and value.
func (s server) send(method, path string, body io.Reader, headers ...string) reply {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, body)
	require.NoError(s.t, err)
	for index := 0; index < len(headers); index += 2 {
		request.Header.Set(headers[index], headers[index+1])
	}
	response, err := s.Client().Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	answer := reply{response.StatusCode, response.Header, content}
	checkAgainstOpenAPI(s.t, request, answer)
	return answer
}

func (s server) get(path string) reply { return s.send(http.MethodGet, path, nil) }

func (s server) post(path string, body []byte, headers ...string) reply {
	return s.send(http.MethodPost, path, bytes.NewReader(body), headers...)
}

type problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type scores map[string]float64

func (s scores) inOrder() []float64 { return []float64{s["viral"], s["bacterial"], s["other"]} }

type prediction struct {
	Error   problem `json:"error"`
	Results []struct {
		File      int               `json:"file"`
		Frame     int               `json:"frame"`
		Hip       string            `json:"hip"`
		Scores    scores            `json:"scores"`
		Members   map[string]scores `json:"members"`
		Attention [][]float64       `json:"attention"`
		Picture   string            `json:"picture"`
		Size      []int             `json:"size"`
		Error     problem           `json:"error"`
	} `json:"results"`
}

func decode[T any](t testing.TB, text []byte) T {
	var value T
	require.NoError(t, json.Unmarshal(text, &value), "%s", text)
	return value
}

const (
	boundary      = "b0undary"
	multipartType = "multipart/form-data; boundary=" + boundary
)

func form(t testing.TB, files ...[]byte) []byte {
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	require.NoError(t, writer.SetBoundary(boundary))
	for _, file := range files {
		part, err := writer.CreateFormFile("file", "Jane-Doe.dcm")
		require.NoError(t, err)
		_, err = part.Write(file)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return body.Bytes()
}
