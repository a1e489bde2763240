package gateway

import (
	"bytes"
	"context"
	"errors"
	"image"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/dicomio/results"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/serve/spool"
)

// inbox is a destination that keeps the reports.
type inbox struct {
	sender
	reports [][]byte
	// answer may fail a report, unless it is nil.
	answer func(report []byte) error
}

var errDown = errors.New("connection refused")

func (i *inbox) Send(_ context.Context, files ...[]byte) error {
	if i.answer != nil {
		if err := i.answer(files[0]); err != nil {
			return err
		}
	}
	i.reports = append(i.reports, files[0])
	return nil
}

// withGateway runs a test in simulated time. No route takes its radiographs, so the engine's goroutines take no part.
func withGateway(t *testing.T, test func(t *testing.T, g *Gateway, pacs *inbox)) {
	withConfig(t, Config{Routes: []Route{{Modality: oneOrMore{"OPT"}}}}, test)
}

// withConfig adds the destination "results", which is the inbox. All others are down.
func withConfig(t *testing.T, config Config, test func(t *testing.T, g *Gateway, pacs *inbox)) {
	models := servetest.Spec{PixelCheck: true}.Write(t)
	models.Memory = 96 * memory.MiB
	scorer, err := engine.Open(t.Context(), models)
	require.NoError(t, err)
	defer scorer.Close()
	synctest.Test(t, func(t *testing.T) {
		config.Spool, config.ResultsTo = t.TempDir(), []string{"dicom://PACS@127.0.0.1:1"}
		g, err := Open(config, Options{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(), MaxInstance: memory.MiB})
		require.NoError(t, err)
		defer g.Close()
		for name := range g.senders {
			g.senders[name] = &inbox{answer: func([]byte) error { return errDown }}
		}
		pacs := &inbox{}
		g.senders["results"] = pacs
		require.NoError(t, g.Start(scorer))
		defer g.Stop(t.Context())
		test(t, g, pacs)
	})
}

func store(t *testing.T, g *Gateway) dimse.Status {
	defer synctest.Wait()
	return g.Store(t.Context(), g.options.Log, "", bytes.NewReader(servetest.DICOM(t, 1))).Status
}

func TestAnInstanceThatCannotBeAnsweredHoldsUpNoOther(t *testing.T) {
	withGateway(t, func(t *testing.T, g *Gateway, pacs *inbox) {
		arrival, err := g.spool.Receive(bytes.NewReader([]byte("damaged on the disk")))
		require.NoError(t, err)
		require.NoError(t, arrival.Keep(DefaultAETitle))
		arrival.Close()
		time.Sleep(time.Minute)
		require.Equal(t, dimse.Success, store(t, g))
		assert.Len(t, pacs.reports, 1)
		assert.Equal(t, 1, g.spool.Depths()[spool.Received].Count)

		left, _ := filepath.Glob(filepath.Join(g.config.Spool, "instances", "*"))
		require.NoError(t, os.Remove(left[0]))
		time.Sleep(time.Minute)
		assert.Zero(t, g.spool.Bytes())
	})
}

func TestScoresThatCannotBeWrittenAreAnsweredAsNotScored(t *testing.T) {
	withGateway(t, func(t *testing.T, g *Gateway, pacs *inbox) {
		source, err := results.ReadSource(servetest.DICOM(t, 1))
		require.NoError(t, err)
		box := image.Rect(0, 0, 8, 8)
		for _, picture := range []results.Picture{
			{Gray: image.NewGray(box), Display: box.Max, Attention: []float32{float32(math.NaN())}},
			{Gray: &image.Gray{Rect: box, Stride: 8}, Display: box.Max}, // panics
		} {
			require.NoError(t, g.record(spool.Instance{ID: "1"}, source, verdict{picture: picture, to: []string{"results"}, Input: results.Input{
				Model: results.Model{Name: "m", BundleHash: "h"}, PixelHash: "p", Classes: []string{"a"},
				Frames: []results.Frame{{Box: box, Scores: []float32{0.5}}},
			}}))
			synctest.Wait()
			require.Len(t, pacs.reports, 1)
			assert.Contains(t, string(pacs.reports[0]), "NOT SCORED: "+ourFault)
			pacs.reports = nil
		}
	})
}

func TestABacklogLeavesMemoryToUploadsAndSenders(t *testing.T) {
	withGateway(t, func(t *testing.T, g *Gateway, _ *inbox) {
		file, err := dicomwrite.Radiograph(dicomwrite.Monochrome2, image.NewGray(image.Rect(0, 0, 1024, 1024)))
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "waiting.dcm")
		require.NoError(t, os.WriteFile(path, file, 0o600))
		turn := make(chan struct{})
		defer close(turn)
		for range 32 { // the scorers of 16 cores
			go func() {
				_ = g.backlog.read(t.Context(), path, int64(len(file)), func([]byte, *results.Source) error { <-turn; return nil })
			}()
		}
		synctest.Wait()
		uploads := g.engine.Budget().Uploads()
		defer uploads.Release()
		require.NoError(t, uploads.Reserve(int64(2*len(file))))
		assert.Equal(t, dimse.Success, store(t, g))
	})
}

func TestASpoolThatFailsIsOutOfResources(t *testing.T) {
	withGateway(t, func(t *testing.T, g *Gateway, _ *inbox) {
		for _, lost := range []string{"instances", "incoming", "."} {
			require.NoError(t, os.RemoveAll(filepath.Join(g.config.Spool, lost)))
			assert.Equal(t, dimse.OutOfResources, store(t, g), lost)
		}
	})
}

func TestARefusalNamesItsInstance(t *testing.T) {
	withGateway(t, func(t *testing.T, g *Gateway, _ *inbox) {
		file := servetest.DICOM(t, 1)
		source, err := results.ReadSource(file)
		require.NoError(t, err)
		tooLarge := append(slices.Clone(file), make([]byte, g.options.MaxInstance)...)
		assert.Equal(t, Receipt{source.SOPClassUID, source.SOPInstanceUID, 0xc001}, g.Store(t.Context(), g.options.Log, "", bytes.NewReader(tooLarge)))
		require.NoError(t, os.RemoveAll(g.config.Spool))
		assert.Equal(t, Receipt{source.SOPClassUID, source.SOPInstanceUID, 0xa700}, g.Store(t.Context(), g.options.Log, "", bytes.NewReader(file)))
	})
}
