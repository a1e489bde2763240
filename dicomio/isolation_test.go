package dicomio

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// killWorkers kills the children of this process, which are all codec workers.
func killWorkers(t *testing.T) {
	paths, err := filepath.Glob("/proc/[0-9]*/stat")
	require.NoError(t, err)
	for _, path := range paths {
		status, _ := os.ReadFile(path) // the process may have ended
		var pid, parent int
		var name, state string
		if _, err := fmt.Sscan(string(status), &pid, &name, &state, &parent); err == nil && parent == os.Getpid() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func TestKillingAWorkerFailsThatFileAlone(t *testing.T) {
	data := fixture(t, "large/jpeg2000-53.dcm")
	want := inputOf(t, data, smallInput)
	// A kill may also fall before or after the decoding, and so it is tried until it falls within.
	for delay := time.Millisecond; ; delay += time.Millisecond / 4 {
		require.Less(t, delay, 100*time.Millisecond, "no kill met a decoding")
		outcome := make(chan error)
		go func() { outcome <- readAll(t.Context(), data) }()
		time.Sleep(delay)
		killWorkers(t)
		err := <-outcome
		require.Equal(t, want, inputOf(t, data, smallInput))
		if failure, ok := errors.AsType[*Error](err); ok {
			require.Equal(t, DecoderFailed, failure.Code)
			return
		}
	}
}

// OpenJPEG 2.5.0 aborts on this codestream, and later versions may report it.
func TestACodestreamThatCrashesItsCodecIsRefused(t *testing.T) {
	_, literal, _ := strings.Cut(string(fixture(t, "fuzz/FuzzJPEG2000/assertion-in-htj2k")), "[]byte(")
	stream, err := strconv.Unquote(strings.TrimSuffix(literal, ")\n"))
	require.NoError(t, err)
	var failure *Error
	require.ErrorAs(t, readAll(t.Context(), encapsulated(syntaxJPEG2000, nil, []byte(stream))), &failure)
	require.Contains(t, []Code{DecoderFailed, CorruptPixels}, failure.Code)
	require.NoError(t, readAll(t.Context(), fixture(t, "files/htj2k.dcm")))
}
