// Package cachetest helps to time the input of training.
package cachetest

import (
	"io"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/training/cache"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/trainer"
)

const images, microBatch = 64, 4

// Phantoms returns a cached view of phantoms of 512 pixels, with one label.
func Phantoms(b *testing.B, view dataset.View) *cache.Set {
	data := b.TempDir()
	require.NoError(b, phantom.WriteSet(data, 512, images))
	paths, err := dataset.Images(data + "/images")
	require.NoError(b, err)
	store, err := cache.New(b.TempDir(), io.Discard)
	require.NoError(b, err)
	_, err = store.Add(b.Context(), &cache.Group{Paths: paths, Views: []dataset.View{view}})
	require.NoError(b, err)
	digests, err := dataset.Digests(b.Context(), paths)
	require.NoError(b, err)
	set, err := store.Open(view, digests, slices.Repeat([][]bool{{true}}, images))
	require.NoError(b, err)
	b.Cleanup(set.Close)
	return set
}

// Time reports how many of the Phantoms inputs takes in a second of the process's CPU time, garbage collection included.
func Time(b *testing.B, inputs func([]trainer.Example) ([]any, error)) {
	rng, examples, began := trainer.Random(0), make([]trainer.Example, microBatch), CPUTime(b)
	for b.Loop() {
		for i := range examples {
			examples[i] = trainer.Example{Index: rng.IntN(images), RNG: rng}
		}
		_, err := inputs(examples)
		require.NoError(b, err)
	}
	b.ReportMetric(float64(b.N*microBatch)/(CPUTime(b)-began).Seconds(), "images/cpu-s")
}

// CPUTime is what the process has used so far.
func CPUTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
