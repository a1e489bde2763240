package serve_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/servetest"
)

const load = "/v2/repository/models/ge2/load"

func TestFiftyReloadsUnderLoadFailNoRequest(t *testing.T) {
	const reloads = 50
	specs, dir := []servetest.Spec{{}, {Seed: 1}}, t.TempDir()
	var versions []string
	for _, spec := range specs {
		spec.WriteTo(t, dir)
		opened, err := bundle.Open(dir)
		require.NoError(t, err)
		versions = append(versions, opened.Version())
	}
	server := bind(t).run(serve.Config{Engine: specs[1].WriteTo(t, dir)})
	var done atomic.Bool
	var served [2]atomic.Int64
	var clients sync.WaitGroup
	defer clients.Wait()
	defer done.Store(true)
	for client := range 4 {
		picture := servetest.Picture(client + 1)
		clients.Go(func() {
			for file := picture.PNG(t); !done.Load(); {
				status, reply := server.call(http.MethodPost, predict, file)
				which := slices.IndexFunc(versions, func(version string) bool { return strings.Contains(reply, `"`+version+`"`) })
				if !assert.Equal(t, http.StatusOK, status, reply) {
					return
				}
				assert.InDeltaSlice(t, specs[which].Expected("ge2", picture), numbers(t, reply, "viral|bacterial|other")[:3], 1e-5)
				served[which].Add(1)
			}
		})
	}
	for reload := range reloads {
		before := served[1-reload%2].Load()
		servetest.Await(t, func() bool { return served[1-reload%2].Load() > before })
		if specs[reload%2].WriteTo(t, dir); reload%4 < 2 {
			server.reloads <- syscall.SIGHUP
		} else {
			status, reply := server.call(http.MethodPost, load, []byte("{}"))
			require.Equal(t, http.StatusOK, status, reply)
			assert.Contains(t, reply, versions[reload%2])
		}
		server.awaitMetric(fmt.Sprint(`reloads_total{outcome="loaded"} `, reload+1))
	}
	assert.Contains(t, server.metrics(), `model="ge2",precision="fp32",version="`+versions[1])
	assert.NotContains(t, server.metrics(), `version="`+versions[0])
}

func TestABundleThatIsBrokenOrUnfitForTheGatewayLeavesTheOldOneServing(t *testing.T) {
	config := withGateway(t, nowhere(t))
	server, dir, file := bind(t).run(config), config.Engine.Bundles[0].Dir, servetest.Picture(1).PNG(t)
	_, before := server.call(http.MethodPost, predict, file)
	refused := func(cause string) {
		status, reply := server.call(http.MethodPost, load, nil)
		assert.Equal(t, http.StatusBadRequest, status)
		assert.Contains(t, reply, cause)
		_, after := server.call(http.MethodPost, predict, file)
		assert.Equal(t, before, after)
	}
	servetest.Spec{Seed: 1}.WriteTo(t, dir)
	refused("no check on the pixels")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "m2.onnx"), []byte("damaged"), 0o600))
	refused("m2.onnx does not match")
}
