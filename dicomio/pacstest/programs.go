// Package pacstest runs real DICOM programs for tests, and skips a test whose program is not installed.
package pacstest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// Host is the only address by which the programs are reached.
	Host = "127.0.0.1"
	// patience is long, as tests run under load.
	patience = 2 * time.Minute
	poll     = 20 * time.Millisecond
)

func find(t testing.TB, program string) string {
	t.Helper()
	for _, name := range []string{program, filepath.Join("/usr/sbin", program)} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip(program + " is not installed")
	return ""
}

// Python returns the interpreter that has pynetdicom.
func Python(t testing.TB) string {
	t.Helper()
	python := os.Getenv("CURRIMAE_TOOLS_PYTHON")
	if python == "" {
		t.Skip("CURRIMAE_TOOLS_PYTHON is not set")
	}
	return python
}

// Try runs a program, such as one of DCMTK, and returns all that it printed.
func Try(t testing.TB, program string, arguments ...string) (string, error) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), find(t, program), arguments...).CombinedOutput()
	return string(output), err
}

// Run is Try for a program that must succeed.
func Run(t testing.TB, program string, arguments ...string) string {
	t.Helper()
	output, err := Try(t, program, arguments...)
	require.NoError(t, err, output)
	return output
}

// FreePorts returns different ports that nothing listens on now.
func FreePorts(t testing.TB, count int) (ports []int) {
	t.Helper()
	for range count {
		listener, err := net.Listen("tcp", Address(0))
		require.NoError(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// Address is that of a port on Host.
func Address(port int) string { return net.JoinHostPort(Host, strconv.Itoa(port)) }

// Daemon starts a program and waits until it listens on port. It is killed by stop, or when the test ends.
func Daemon(t testing.TB, port int, program string, arguments ...string) (stop func()) {
	t.Helper()
	command := exec.Command(find(t, program), arguments...)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	require.NoError(t, command.Start())
	ended := make(chan struct{})
	go func() {
		_ = command.Wait() // it is meant to be killed
		close(ended)
	}()
	stop = sync.OnceFunc(func() {
		_ = command.Process.Kill() // it may have ended
		<-ended
		if output, err := os.ReadFile(log.Name()); err == nil && t.Failed() {
			t.Logf("%s printed:\n%s", program, output[max(0, len(output)-4096):])
		}
	})
	t.Cleanup(stop)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		select {
		case <-ended:
			t.Fatalf("%s ended before it listened", program)
		case <-time.After(poll):
		}
		if conn, err := net.Dial("tcp", Address(port)); err == nil {
			conn.Close()
			return stop
		}
	}
	t.Fatalf("%s does not listen", program)
	return nil
}
