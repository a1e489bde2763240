package serve_test

import (
	"crypto/tls"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/serve/access"
	"github.com/currimae/currimae/serve/gateway"
	"github.com/currimae/currimae/serve/servetest"
)

// identity is a certificate for loopback that is its own authority.
func identity(t *testing.T) access.TLSFiles {
	dir := t.TempDir()
	files := access.TLSFiles{Cert: filepath.Join(dir, "cert.pem"), Key: filepath.Join(dir, "key.pem")}
	pacstest.Run(t, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN="+filepath.Base(dir),
		"-addext", "subjectAltName=IP:"+pacstest.Host, "-out", files.Cert, "-keyout", files.Key)
	return files
}

func (r *running) useTLS(files access.TLSFiles) {
	config, err := files.Client()
	require.NoError(r.t, err)
	r.client.CloseIdleConnections()
	r.url, r.client = strings.Replace(r.url, "http:", "https:", 1), &http.Client{Transport: &http.Transport{TLSClientConfig: config}}
}

func TestBothPortsUnderTLS(t *testing.T) {
	own, friend, stranger := identity(t), identity(t), identity(t)
	config := withGateway(t, nowhere(t))
	config.Access = access.Config{TLS: access.TLSFiles{Cert: own.Cert, Key: own.Key, CA: friend.Cert}, Tokens: access.Secrets{File: save(t, "token", []byte("t0ken\n"))}}
	server, file := bind(t).run(config), servetest.Picture(1).PNG(t)
	status := func(method, path string, headers ...string) int {
		status, _ := server.call(method, path, file, headers...)
		return status
	}
	server.useTLS(access.TLSFiles{CA: own.Cert})
	assert.Equal(t, http.StatusOK, status(http.MethodPost, predict, "Authorization", "Bearer t0ken"))
	assert.Equal(t, http.StatusForbidden, status(http.MethodPost, load, "Authorization", "Bearer t0ken"))
	for _, path := range []string{"/healthz", "/readyz", "/v2/health/live", "/v2/health/ready"} {
		assert.Equal(t, http.StatusOK, status(http.MethodGet, path), path)
	}
	for _, path := range []string{"/", "/metrics", "/v1/models", "/v2", "/absent", "/openapi.json"} {
		assert.Equal(t, http.StatusUnauthorized, status(http.MethodGet, path), path)
	}
	for _, path := range []string{predict, load, "/dicom-web/studies", "/v2/models/ge2/infer"} {
		assert.Equal(t, http.StatusUnauthorized, status(http.MethodPost, path), path)
	}
	friend.CA, stranger.CA = own.Cert, own.Cert
	server.useTLS(friend)
	assert.Equal(t, http.StatusOK, status(http.MethodPost, predict))
	_, err := tls.Dial("tcp", server.ports.HTTP.Addr().String(), &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11})
	assert.ErrorContains(t, err, "protocol version")

	echo := func(options ...string) error {
		_, err := pacstest.Try(t, "echoscu", append(options, "-aec", gateway.DefaultAETitle, pacstest.Host, server.dicomPort())...)
		return err
	}
	assert.NoError(t, echo("+tls", friend.Key, friend.Cert, "+cf", own.Cert))
	assert.Error(t, echo("+tls", stranger.Key, stranger.Cert, "+cf", own.Cert))
	assert.Error(t, echo("+tla", "+cf", own.Cert))
	assert.Error(t, echo())

	// A second gateway delivers to the first, each destination under its own credentials.
	t.Setenv("ITS_TOKEN", "t0ken")
	onward := withGateway(t)
	onward.Gateway.Destinations = map[string]gateway.Destination{
		"token":     {URL: server.url + "/dicom-web", TLS: access.TLSFiles{CA: own.Cert}, TokenEnv: "ITS_TOKEN"},
		"password":  {URL: server.url + "/dicom-web", TLS: access.TLSFiles{CA: own.Cert}, User: "ann", PasswordEnv: "ITS_TOKEN"},
		"certified": {URL: "dicoms://CURRIMAE@" + server.ports.DICOM.Addr().String(), TLS: friend},
		"anonymous": {URL: server.url + "/dicom-web", TLS: access.TLSFiles{CA: own.Cert}},
		"untrusted": {URL: server.url + "/dicom-web", TokenEnv: "ITS_TOKEN"},
	}
	second := bind(t).run(onward)
	second.store(instance(t, 1, dicomwrite.Header{}, 1))
	for name, outcome := range map[string]string{"token": "delivered", "password": "delivered", "certified": "delivered", "anonymous": "retried", "untrusted": "retried"} {
		servetest.Await(t, func() bool {
			return !strings.Contains(second.metrics(), `{destination="`+name+`",outcome="`+outcome+`"} 0`)
		})
	}
	second.awaitMetric(`spool_items{state="due"} 2`)
	assert.NotContains(t, second.stop()+server.stop(), "t0ken")
}

func TestOnlyListedSendersReachTheDICOMPort(t *testing.T) {
	for senders, admitted := range map[string]bool{"127.0.0.1": true, "192.0.2.7 127.0.0.0/8": true, "127.0.0.2 192.0.2.0/24": false} {
		config := withGateway(t, nowhere(t))
		config.Access.Senders = strings.Fields(senders)
		_, err := pacstest.Try(t, "echoscu", "-aec", gateway.DefaultAETitle, pacstest.Host, bind(t).run(config).dicomPort())
		assert.Equal(t, admitted, err == nil, senders)
	}
}
