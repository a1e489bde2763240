package doctor

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/gateway"
	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/serve/spool"
)

// examine returns each check's verdict, followed by its text.
func examine(t *testing.T, job Job) (verdicts map[string]string, err error) {
	var out strings.Builder
	job.TrainOnGPU = func() error { return errors.New("there is none") }
	err = Run(t.Context(), &out, job)
	verdicts = map[string]string{}
	for line := range strings.Lines(out.String()) {
		verdicts[strings.TrimSpace(line[6:26])] = strings.TrimSpace(line[:6]) + line[26:]
	}
	assert.Equal(t, strings.Contains(out.String(), "FAIL"), err != nil)
	return verdicts, err
}

func gatewayJob(t *testing.T, destinations map[string]gateway.Destination) Job {
	return Job{Address: "127.0.0.1:0", Server: &serve.Config{
		Engine:  servetest.Spec{PixelCheck: true}.Write(t),
		Gateway: gateway.Config{Spool: filepath.Join(t.TempDir(), "new", "spool"), Destinations: destinations},
		Log:     slog.New(slog.DiscardHandler),
	}}
}

func answering(t *testing.T, code int, body string) gateway.Destination {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = w.Write([]byte(body))
	}))
	t.Cleanup(server.Close)
	return gateway.Destination{URL: server.URL}
}

func TestAnInstallationNeedsNoGPU(t *testing.T) {
	verdicts, err := examine(t, Job{})
	require.NoError(t, err)
	for _, codec := range codecs {
		assert.Regexp(t, `^ok /.*/`+codec.library, verdicts[codec.name])
	}
	assert.Regexp(t, `^ok 1\.\d+`, verdicts["ONNX Runtime"])
	assert.Regexp(t, "^note", verdicts["GPU for training"])
}

func TestWrongPixelsAreAFailure(t *testing.T) {
	assert.ErrorContains(t, decode(t.Context(), "jpeg-baseline.dcm", "jpeg2000.dcm.want.png"), "other pixels")
}

func TestDestinationsAreTriedAndNothingIsStored(t *testing.T) {
	pacs := pacstest.StartOrthanc(t, pacstest.Config{})
	locked := answering(t, http.StatusUnauthorized, "")
	job := gatewayJob(t, map[string]gateway.Destination{
		"dicom": {URL: "dicom://PACS@" + pacs.Address}, "title": {URL: "dicom://OTHER@" + pacs.Address},
		"web": {URL: pacs.WebURL}, "path": {URL: pacs.URL}, "locked": locked,
		"page": answering(t, http.StatusOK, `{"status": "ok"}`), "strict": answering(t, http.StatusBadRequest, ""),
	})
	verdicts, err := examine(t, job)
	assert.EqualError(t, err, "these checks failed: destination locked, destination path, destination title")
	for name, want := range map[string]string{"dicom": "^ok", "web": "^ok", "page": "^note", "strict": "^note", "locked": "401"} {
		assert.Regexp(t, want, verdicts["destination "+name], name)
	}
	assert.Empty(t, pacs.Instances())
	assert.NoDirExists(t, filepath.Dir(job.Server.Gateway.Spool))
}

func TestAPACSThatTakesNoReportsFails(t *testing.T) {
	pacs := pacstest.StartOrthanc(t, pacstest.Config{Options: map[string]any{
		"AcceptedTransferSyntaxes": []string{"1.2.840.10008.1.2.4.90"}}})
	verdicts, _ := examine(t, gatewayJob(t, map[string]gateway.Destination{"pacs": {URL: "dicom://PACS@" + pacs.Address}}))
	assert.Regexp(t, "^FAIL .*does not support the SOP class", verdicts["destination pacs"])
}

func TestARunningGatewayIsLeftAlone(t *testing.T) {
	job := gatewayJob(t, map[string]gateway.Destination{"web": answering(t, http.StatusBadRequest, "")})
	held, err := spool.Open(job.Server.Gateway.Spool, gateway.DefaultSpoolSize, nil)
	require.NoError(t, err)
	defer held.Close()
	arriving := filepath.Join(job.Server.Gateway.Spool, "incoming", "half")
	require.NoError(t, os.WriteFile(arriving, nil, 0o600))
	ports, err := serve.Listen(job.Address, "")
	require.NoError(t, err)
	defer ports.HTTP.Close()
	job.Address = ports.HTTP.Addr().String()
	_, err = examine(t, job)
	assert.NoError(t, err)
	assert.FileExists(t, arriving)
}

func TestWhatServeWouldRefuseFails(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "-1")
	for failed, spoil := range map[string]func(*Job){
		"access":  func(job *Job) { job.DICOMAddress = "0.0.0.0:11112" },
		"gateway": func(job *Job) { job.Server.Gateway.AETitle = strings.Repeat("A", 17) },
		"routes":  func(job *Job) { job.Server.Engine = servetest.Spec{}.Write(t) },
		"spool":   func(job *Job) { job.Server.Gateway.Spool = job.Server.Engine.Bundles[0].Dir },
		"bundles": func(job *Job) {
			require.NoError(t, os.WriteFile(filepath.Join(job.Server.Engine.Bundles[0].Dir, "soup.onnx"), []byte("damaged"), 0o600))
		},
		"GPU for serving, bundles": func(job *Job) { job.Server.Engine.Runtime.Device = onnxrt.CUDA },
	} {
		job := gatewayJob(t, map[string]gateway.Destination{"web": answering(t, http.StatusBadRequest, "")})
		spoil(&job)
		_, err := examine(t, job)
		assert.EqualError(t, err, "these checks failed: "+failed)
	}
}
