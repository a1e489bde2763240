package serve_test

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/dicomio/stow"
	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/gateway"
	"github.com/currimae/currimae/serve/servetest"
)

const predict = "/v1/models/default/predict"

// running is a server within the test.
type running struct {
	t       *testing.T
	url     string
	ports   serve.Ports
	spool   string
	client  *http.Client
	reloads chan os.Signal
	// stop waits for the end, and returns the log.
	stop func() string
}

// bind opens the ports, so that peers can be told of them before the server runs.
func bind(t *testing.T) *running {
	ports := serve.Ports{HTTP: listen(t), DICOM: listen(t)}
	return &running{t: t, url: "http://" + ports.HTTP.Addr().String(), ports: ports, client: &http.Client{Transport: &http.Transport{}}}
}

func (r *running) run(config serve.Config) *running {
	var log bytes.Buffer
	r.reloads, r.spool = make(chan os.Signal), config.Gateway.Spool
	config.Log, config.Reloads = slog.New(slog.NewJSONHandler(&log, nil)), r.reloads
	if !config.Gateway.Wanted() {
		r.ports.DICOM.Close()
		r.ports.DICOM = nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- serve.Run(ctx, r.ports, config) }()
	r.stop = sync.OnceValue(func() string {
		r.client.CloseIdleConnections()
		cancel()
		require.NoError(r.t, <-ended)
		return log.String()
	})
	r.t.Cleanup(func() { r.stop() })
	return r
}

// withGateway has a bundle that declines blank images.
func withGateway(t *testing.T, resultsTo ...string) serve.Config {
	return serve.Config{Engine: servetest.Spec{PixelCheck: true}.Write(t), Gateway: gateway.Config{Spool: t.TempDir(), ResultsTo: resultsTo}}
}

// call takes headers as pairs of name and value.
func (r *running) call(method, path string, body []byte, headers ...string) (int, string) {
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, bytes.NewReader(body))
	require.NoError(r.t, err)
	for index := 0; index < len(headers); index += 2 {
		request.Header.Set(headers[index], headers[index+1])
	}
	response, err := r.client.Do(request)
	require.NoError(r.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	return response.StatusCode, string(reply)
}

func (r *running) metrics() string {
	_, text := r.call(http.MethodGet, "/metrics", nil)
	return text
}

func (r *running) awaitMetric(line string) {
	r.t.Helper()
	servetest.Await(r.t, func() bool { return strings.Contains(r.metrics(), "currimae_"+line+"\n") })
}

func (r *running) store(files ...[]byte) {
	require.NoError(r.t, stow.Destination{URL: r.url + "/dicom-web", Client: r.client}.Send(r.t.Context(), files...))
}

// storeRaw posts parts that need not be DICOM.
func (r *running) storeRaw(path string, parts ...[]byte) (int, string) {
	var body []byte
	for _, part := range parts {
		body = append(append(append(body, "--b\r\nContent-Type: application/dicom\r\n\r\n"...), part...), "\r\n"...)
	}
	return r.call(http.MethodPost, "/dicom-web/studies"+path, append(body, "--b--"...), "Content-Type", "multipart/related; type=application/dicom; boundary=b")
}

func (r *running) dicomPort() string {
	_, port, _ := strings.Cut(r.ports.DICOM.Addr().String(), ":")
	return port
}

// awaitEmptySpool shows that all is delivered, and that no patient data stays behind. It waits for as long as
// the work moves, as a long backlog takes minutes on a busy machine.
func awaitEmptySpool(t *testing.T, dir string) {
	t.Helper()
	var before []string
	for moved := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		// In the order that work moves, so that none slips past.
		instances, _ := filepath.Glob(filepath.Join(dir, "in*", "*"))
		results, _ := filepath.Glob(filepath.Join(dir, "results", "*"))
		switch left := slices.Concat(instances, results); {
		case len(left) == 0:
			return
		case !slices.Equal(left, before):
			before, moved = left, time.Now()
		case time.Since(moved) > time.Minute:
			var listing strings.Builder
			err := gateway.ListSpool(&listing, dir, true)
			require.Fail(t, "the spool has stopped draining", "%d files, such as %s\n%s%v", len(left), left[0], &listing, err)
		}
	}
}

// instance is alone in its study, whose UID is studyOf(number).
func instance(t *testing.T, number int, header dicomwrite.Header, frames ...servetest.Picture) []byte {
	header.StudyUID, header.SeriesUID, header.InstanceUID = studyOf(number), studyOf(number)+".1", studyOf(number)+".1.1"
	return servetest.Instance(t, header, frames...)
}

func studyOf(number int) string { return "2.25.77665544." + strconv.Itoa(number) }

func save(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// stored returns the tags of the instances in a PACS as JSON, by study and modality.
func stored(t *testing.T, pacs *pacstest.Orthanc) map[[2]string][]string {
	found := map[[2]string][]string{}
	for _, id := range pacs.Instances() {
		tags := pacs.Tags(id)
		text, err := json.Marshal(tags)
		require.NoError(t, err)
		key := [2]string{tags["StudyInstanceUID"].(string), tags["Modality"].(string)}
		found[key] = append(found[key], string(text))
	}
	return found
}

// numbers lists the values that follow a key, given as a pattern, in JSON text.
func numbers(t *testing.T, text, key string) (values []float32) {
	for _, match := range regexp.MustCompile(`"(?:`+key+`)":"?([\d.eE+-]+)`).FindAllStringSubmatch(text, -1) {
		value, err := strconv.ParseFloat(match[1], 32)
		require.NoError(t, err)
		values = append(values, float32(value))
	}
	return values
}
