package servetest

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/engine"
)

// Gate is an engine.Observer that holds every run until it is opened, so that a test can fill the queue
// without racing the engine.
type Gate struct {
	// Runs and Images count what has reached the gate, and Results what callers were given.
	Runs, Images, Results atomic.Int64

	opened chan struct{}
	once   sync.Once
}

// NewGate returns a closed gate.
func NewGate() *Gate { return &Gate{opened: make(chan struct{})} }

// Open lets all runs through, now and later.
func (g *Gate) Open() { g.once.Do(func() { close(g.opened) }) }

// Ran implements engine.Observer.
func (g *Gate) Ran(batch int) {
	g.Runs.Add(1)
	g.Images.Add(int64(batch))
	<-g.opened
}

// Scored implements engine.Observer.
func (g *Gate) Scored(engine.Result) { g.Results.Add(1) }

// Await returns once the condition holds. Its time limit only turns a hang into a failure.
func Await(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, time.Millisecond)
}
