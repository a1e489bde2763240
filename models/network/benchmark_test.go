//go:build unix

package network_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/conv"
	"github.com/currimae/currimae/models/hipnet"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/trainer"
)

func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// benchmarkStep takes AdamW steps on one lane.
func benchmarkStep(b *testing.B, specs []weights.Spec, size, images int, loss trainer.Loss) {
	optimiser := trainer.AdamW{Betas: [2]float64{0.9, 0.999}, Rule: func(string, []int) trainer.Rule { return trainer.Rule{RateScale: 1} }}
	t, err := trainer.New(models.CPU(), trainer.Minimise(specs, loss), trainer.State{Weights: weights.Init(specs, rand.New(rand.NewPCG(1, 1)))}, optimiser, 1)
	require.NoError(b, err)
	defer t.Close()
	inputs := phantom.Series(size, images)
	take := func() {
		_, err := t.Step(b.Context(), []trainer.MicroBatch{{Images: images, Inputs: []any{models.Batch(inputs)}}}, 1e-5)
		require.NoError(b, err)
	}
	take()
	start := cpuSeconds(b)
	for b.Loop() {
		take()
	}
	b.ReportMetric(float64(b.N*images)/(cpuSeconds(b)-start), "images/cpu-s")
}

func BenchmarkTrainingStep(b *testing.B) {
	batches := map[int]int{64: 32, 224: 8}
	for _, size := range slices.Sorted(maps.Keys(batches)) {
		b.Run(fmt.Sprint("resnet34/", size), func(b *testing.B) {
			c := resNet34()
			benchmarkStep(b, c.Specs(), size, batches[size], func(p models.Params, inputs []*graph.Node) *graph.Node {
				return graph.ReduceAllMean(c.Forward(p, inputs[0], network.Mode{Training: true}).Scores)
			})
		})
	}
	b.Run("hip/256", func(b *testing.B) {
		a := hipnet.Autoencoder{Arch: hipnet.Paper()}
		benchmarkStep(b, a.Specs(), 256, 8, func(p models.Params, inputs []*graph.Node) *graph.Node {
			return a.Loss(conv.NewPass(p, true), inputs[0], inputs[0])
		})
	})
}
