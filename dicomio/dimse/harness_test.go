package dimse

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/pacstest"
)

const radiography = "1.2.840.10008.5.1.4.1.1.1"

// running is a server that keeps what it receives, unless the test gave it a handler.
type running struct {
	Destination
	port string
	// stop ends Serve's context, and wait returns its result.
	stop func()
	wait func() error

	mutex sync.Mutex
	files [][]byte
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", pacstest.Address(0))
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func start(t testing.TB, server Server) *running { return startOn(t, server, listen(t)) }

func startOn(t testing.TB, server Server, listener net.Listener) *running {
	ctx, stop := context.WithCancel(t.Context())
	result := make(chan error, 1)
	r := &running{Destination: destination(listener.Addr().String()), port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port),
		stop: stop, wait: sync.OnceValue(func() error { return <-result })}
	if server.Handle == nil {
		server.Handle = r.keep
	}
	server.AETitles = []string{"OTHER", "SCORER"}
	go func() { result <- server.Serve(ctx, listener) }()
	t.Cleanup(func() { require.NoError(t, r.wait()) })
	return r
}

func destination(address string) Destination {
	return Destination{Address: address, CalledAE: "SCORER", CallingAE: pacstest.CallerAE}
}

func (r *running) keep(_ context.Context, instance Instance) Status {
	file, err := io.ReadAll(instance.File)
	if err != nil {
		return CannotUnderstand
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.files = append(r.files, file)
	return Success
}

func (r *running) take() (files [][]byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	files, r.files = r.files, nil
	return files
}

func sample(name string) string { return filepath.Join("..", "testdata", "files", name+".dcm") }

func read(t testing.TB, paths ...string) (files [][]byte) {
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		files = append(files, file)
	}
	return files
}

func readFolder(t testing.TB, folder string) [][]byte {
	paths, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	return read(t, paths...)
}

func write(t testing.TB, file []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	return path
}

func object(t testing.TB, file []byte) Object {
	o, err := ReadObject(file)
	require.NoError(t, err)
	return o
}

func storeCommand() []byte {
	return command{tagClass: padded(radiography), tagField: number(fieldStore), tagMessageID: number(1),
		tagDataSetType: number(1), tagInstance: padded("2.25.7")}.encode()
}

// half is the first fragment of a data set, in the context that Dial gives its first class.
var half = []byte{0, 0, 0, 6, 3, dataFlag, 'h', 'a', 'l', 'f'}

// beginStore leaves an instance in transit.
func beginStore(t testing.TB, d Destination) *link {
	association, err := d.Dial(t.Context(), radiography)
	require.NoError(t, err)
	t.Cleanup(func() { association.link.conn.Close() })
	require.NoError(t, association.link.send(3, commandFlag, storeCommand()))
	require.NoError(t, association.link.write(pduData, half))
	return association.link
}
