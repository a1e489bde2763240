package engine_test

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/servetest"
)

// BenchmarkSchedulers times the soup, GE2 and GE3 of CURRIMAE_BUNDLE on the file CURRIMAE_IMAGE, in
// CURRIMAE_PRECISION. With "cores", members run side by side and a busy engine gives each run one core;
// with "batcher", every run takes all cores in turn.
func BenchmarkSchedulers(b *testing.B) {
	dir := os.Getenv("CURRIMAE_BUNDLE")
	if dir == "" {
		b.Skip("CURRIMAE_BUNDLE is not set")
	}
	file, err := os.ReadFile(os.Getenv("CURRIMAE_IMAGE"))
	require.NoError(b, err)
	config := engine.Config{
		Bundles:   []engine.Source{{Dir: dir}},
		Models:    []string{"soup", "ge2", "ge3"},
		Precision: cmp.Or(bundle.Precision(os.Getenv("CURRIMAE_PRECISION")), bundle.FP32),
	}
	engines := map[string]*engine.Engine{}
	for name, secondCopy := range map[string]int64{"cores": 1 << 40, "batcher": 1} {
		config.SecondCopy = secondCopy
		engines[name] = servetest.Open(b, config)
	}
	for _, callers := range []int{1, 8} {
		for _, model := range config.Models {
			for _, name := range []string{"cores", "batcher"} {
				b.Run(fmt.Sprintf("callers=%d/%s/%s", callers, model, name), func(b *testing.B) {
					scoreInLoops(b, engines[name], models(b, engines[name], model), file, callers)
				})
			}
		}
	}
}

func scoreInLoops(b *testing.B, scorer *engine.Engine, model []*engine.Model, file []byte, callers int) {
	var loops sync.WaitGroup
	var started, inference atomic.Int64
	for range callers {
		loops.Go(func() {
			for started.Add(1) <= int64(b.N) {
				outcomes, err := scorer.ScoreFiles(b.Context(), servetest.For(model...), file)
				if assert.NoError(b, err) && assert.NoError(b, outcomes[0].Err) {
					inference.Add(outcomes[0].Results[0].Timing.Inference.Microseconds())
				}
			}
		})
	}
	loops.Wait()
	if callers == 1 {
		b.ReportMetric(float64(inference.Load())/1000/float64(b.N), "inference-ms")
	}
}
