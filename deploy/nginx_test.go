package deploy_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/serve/access"
	"github.com/currimae/currimae/serve/servetest"
)

// startNginx returns a client that trusts it, and the path of its log.
func startNginx(t *testing.T, port int, replicas []int) (client *http.Client, log string) {
	dir := t.TempDir()
	log = filepath.Join(dir, "access.log")
	certificate, key := newCertificate(t)
	site := adapt(t, read(t, "nginx/currimae.conf"), "listen 443", "listen "+pacstest.Address(port),
		"127.0.0.1:8081", pacstest.Address(replicas[0]), "127.0.0.1:8082", pacstest.Address(replicas[1]),
		"/etc/currimae/server.pem", certificate, "/etc/currimae/server.key", key, "/var/log/nginx/currimae.log", log)
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		site += fmt.Sprintf("%s_temp_path %s;\n", kind, dir)
	}
	whole := "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;\n" + site + "}"
	pacstest.Daemon(t, port, "nginx", "-p", dir, "-e", "stderr", "-c", write(t, "nginx.conf", whole))
	trust, err := access.TLSFiles{CA: certificate}.Client()
	require.NoError(t, err)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: trust, MaxIdleConnsPerHost: 8}}, log
}

func TestARollingRestartBehindNginxFailsNoRequest(t *testing.T) {
	ports := pacstest.FreePorts(t, 3)
	proxy, replicas := "https://"+pacstest.Address(ports[0]), ports[1:]
	client, log := startNginx(t, ports[0], replicas)
	bundle := newBundle(t)
	stops := []func(){startReplica(t, replicas[0], "--bundle", bundle), startReplica(t, replicas[1], "--bundle", bundle)}

	var answered atomic.Int64
	var done atomic.Bool
	var clients sync.WaitGroup
	defer clients.Wait()
	defer done.Store(true)
	for picture := range servetest.Picture(8) {
		image := servetest.DICOM(t, picture+1)
		predict := func() (int, string) { return call(client, http.MethodPost, proxy+"/v1/models/ge2/predict", image) }
		_, want := predict()
		clients.Go(func() {
			for ; !done.Load(); answered.Add(1) {
				if status, reply := predict(); !t.Failed() {
					assert.Equal(t, http.StatusOK, status)
					assert.Equal(t, want, reply)
				}
			}
		})
	}
	underLoad := func() {
		goal := answered.Load() + 100
		servetest.Await(t, func() bool { return answered.Load() >= goal })
	}
	for index, port := range replicas {
		underLoad()
		stops[index]()
		underLoad()
		startReplica(t, port, "--bundle", bundle)
	}
	underLoad()
	done.Store(true)
	clients.Wait()

	repeated := strings.Count(read(t, log), `, 200"`)
	assert.Positive(t, repeated, "some requests must have met a stopped replica")
	t.Logf("%d requests, of which nginx sent %d again", answered.Load(), repeated)
	status, _ := call(client, http.MethodPost, proxy+"/v2/repository/models/default/load", nil)
	assert.Equal(t, http.StatusNotFound, status)
}
