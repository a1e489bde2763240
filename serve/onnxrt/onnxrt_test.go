package onnxrt_test

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/serve/servetest"
)

var network = servetest.Network{Task: bundle.MultiClass, Classes: 3}

func open(t *testing.T) *onnxrt.Session {
	path := filepath.Join(t.TempDir(), "network.onnx")
	require.NoError(t, os.WriteFile(path, network.ONNX(t), 0o600))
	session, err := onnxrt.Open(path, onnxrt.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	return session
}

func TestScores(t *testing.T) {
	session, first, second := open(t), servetest.Picture(1).Input(), servetest.Picture(2).Input()
	scores, err := session.Scores(t.Context(), slices.Concat(first, second), 2)
	require.NoError(t, err)
	assert.InDeltaSlice(t, slices.Concat(network.Scores(first), network.Scores(second)), scores, 1e-5)
	assert.Equal(t, "1", os.Getenv("ORT_DISABLE_TELEMETRY"))

	for _, batch := range []int{0, 2, 4} {
		_, err = session.Scores(t.Context(), first, batch)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "\n")
	}
	_, err = onnxrt.OpenBytes([]byte("not ONNX"), onnxrt.Options{})
	assert.ErrorContains(t, err, "protobuf")
}

func TestCancellingAndClosingDuringRuns(t *testing.T) {
	session, images := open(t), slices.Repeat(servetest.Picture(1).Input(), 1000)
	for range 200 {
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		if _, err := session.Scores(ctx, images, 1000); err != nil {
			require.ErrorIs(t, err, context.Canceled)
		}
	}
	var running, ended sync.WaitGroup
	for range 4 {
		running.Add(1)
		ended.Go(func() {
			_, err := session.Scores(t.Context(), images, 1000)
			assert.NoError(t, err, "an earlier cancellation must not stick")
			running.Done()
			for err == nil {
				_, err = session.Scores(t.Context(), images, 1000)
			}
			assert.ErrorIs(t, err, onnxrt.ErrClosed)
		})
	}
	running.Wait()
	require.NoError(t, session.Close())
	ended.Wait()
}

func TestASettingThatNamesNoLibraryIsNotPassedOver(t *testing.T) {
	t.Setenv(onnxrt.LibraryVariable, filepath.Join(t.TempDir(), "missing.so"))
	_, err := onnxrt.LibraryPath()
	assert.ErrorContains(t, err, "missing.so")
}

func TestStopSignalsGetTheirHandlersBack(t *testing.T) {
	caught := func() string {
		status, err := os.ReadFile("/proc/self/status")
		require.NoError(t, err)
		return regexp.MustCompile(`SigCgt:.*`).FindString(string(status))
	}
	before, restore := caught(), onnxrt.KeepStopSignals()
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM)
	require.NotEqual(t, before, caught())
	restore()
	assert.Equal(t, before, caught())
}
