package engine

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/onnxrt"
)

// The decoders take their threads from GOMAXPROCS.
func TestThreadsLimitTheWholeProcess(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for _, c := range []struct{ threads, want int }{{0, 4}, {8, 4}, {3, 3}} {
		Config{Runtime: onnxrt.Options{Threads: c.threads}}.LimitProcess()
		require.Equal(t, c.want, runtime.GOMAXPROCS(0))
	}
}
