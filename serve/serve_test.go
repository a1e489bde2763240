package serve_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/servetest"
)

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return listener
}

// stopDuringUpload starts a server, and tells it to stop once it has asked for a request's body.
func stopDuringUpload(t *testing.T, config serve.Config, length int) (net.Conn, *bufio.Reader, <-chan error) {
	listener, ended := listen(t), make(chan error, 1)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { ended <- serve.Run(ctx, serve.Ports{HTTP: listener}, config) }()
	connection, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { connection.Close() })
	_, err = fmt.Fprintf(connection, "POST /v1/models/default/predict HTTP/1.1\r\nHost: test\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", length)
	require.NoError(t, err)
	replies := bufio.NewReader(connection)
	response, err := http.ReadResponse(replies, nil)
	require.NoError(t, err)
	require.Equal(t, http.StatusContinue, response.StatusCode)
	stop()
	servetest.Await(t, func() bool {
		late, err := net.Dial("tcp", listener.Addr().String())
		if err == nil {
			late.Close()
		}
		return err != nil
	})
	return connection, replies, ended
}

func TestStopFinishesTheRequestsInProgress(t *testing.T) {
	var log bytes.Buffer
	config := serve.Config{Engine: servetest.Spec{}.Write(t), Log: slog.New(slog.NewTextHandler(&log, nil))}
	file := servetest.Picture(1).PNG(t)
	connection, replies, ended := stopDuringUpload(t, config, len(file))
	_, err := connection.Write(file)
	require.NoError(t, err)
	response, err := http.ReadResponse(replies, nil)
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, response.StatusCode)
	require.NoError(t, <-ended)
	assert.Contains(t, log.String(), "msg=listening address="+connection.RemoteAddr().String())
}

func TestStopReportsTheRequestsThatItCutOff(t *testing.T) {
	config := serve.Config{Engine: servetest.Spec{}.Write(t), Log: slog.New(slog.DiscardHandler), Drain: time.Nanosecond}
	_, _, ended := stopDuringUpload(t, config, 1)
	assert.ErrorContains(t, <-ended, "cut off")
}

func TestRunReturnsWhyItCannotStart(t *testing.T) {
	config := serve.Config{Engine: servetest.Spec{}.Write(t), MaxBody: 1 << 40}
	assert.ErrorContains(t, serve.Run(t.Context(), serve.Ports{HTTP: listen(t)}, config), "--max-body")
	config.MaxBody = 0
	require.NoError(t, os.WriteFile(filepath.Join(config.Engine.Bundles[0].Dir, "ge3.onnx"), []byte("damaged"), 0o600))
	assert.ErrorContains(t, serve.Run(t.Context(), serve.Ports{HTTP: listen(t)}, config), "ge3.onnx does not match")
}
