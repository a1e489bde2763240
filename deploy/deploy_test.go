// Package deploy_test tries the files of this folder on the real program, with the tools that read them.
package deploy_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/serve/servetest"
)

const (
	token = "a-token-that-only-tests-use"
	// examplePACS stands in the examples. No test may call it.
	examplePACS = "dicom://PACS@pacs.example.org:104"
)

var programDir string

func TestMain(m *testing.M) {
	var err error
	if programDir, err = os.MkdirTemp("", "currimae"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(programDir)
	m.Run()
}

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-ldflags=-s", "-o", programDir, "../cmd/currimae").CombinedOutput()
})

func program(t *testing.T) string {
	output, err := build()
	require.NoError(t, err, string(output))
	return filepath.Join(programDir, "currimae")
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// write puts a file into a folder of its own.
func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// adapt replaces each of some texts, which must be there, by the one after it.
func adapt(t *testing.T, text string, pairs ...string) string {
	for index := 0; index < len(pairs); index += 2 {
		require.Contains(t, text, pairs[index])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func newBundle(t *testing.T) string { return servetest.Spec{PixelCheck: true}.Write(t).Bundles[0].Dir }

// newArchive returns the URL of a DICOMweb server that refuses all that it is sent.
func newArchive(t *testing.T) string {
	archive := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
	t.Cleanup(archive.Close)
	return archive.URL
}

// startReplica returns once the server is ready. Stop sends SIGTERM, and expects a clean exit.
func startReplica(t *testing.T, port int, flags ...string) (stop func()) {
	command := exec.Command(program(t), append([]string{"serve", "--listen", pacstest.Address(port), "--token-file", write(t, "tokens", token)}, flags...)...)
	require.NoError(t, command.Start())
	stop = sync.OnceFunc(func() {
		require.NoError(t, command.Process.Signal(syscall.SIGTERM))
		require.NoError(t, command.Wait())
	})
	t.Cleanup(stop)
	servetest.Await(t, func() bool {
		status, _ := call(http.DefaultClient, http.MethodGet, "http://"+pacstest.Address(port)+"/readyz", nil)
		return status == http.StatusOK
	})
	return stop
}

// call gives status 0 and the error's text if no whole reply came.
func call(client *http.Client, method, url string, body []byte) (status int, reply string) {
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}}
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}

// newCertificate returns the files of a self-signed certificate for loopback.
func newCertificate(t *testing.T) (certificate, key string) {
	certificate, key = filepath.Join(t.TempDir(), "server.pem"), filepath.Join(t.TempDir(), "server.key")
	pacstest.Run(t, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test",
		"-addext", "subjectAltName=IP:"+pacstest.Host, "-out", certificate, "-keyout", key)
	return certificate, key
}
