// Package gpucheck_test holds the checks of training that need a GPU. `make check-gpu-training` runs them.
package gpucheck_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/mae"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/run"
	"github.com/currimae/currimae/training/trainer"
)

var (
	program = flag.String("program", "", "the currimae to check")
	python  = flag.String("python", "", "a Python whose PyTorch can use the device")
	// With cpu and a small batch, the checks themselves can be tried with no GPU.
	device = flag.String("device", "cuda", "the device to compare with the CPU")
	batch  = flag.Int("batch", 256, "the batch of the timings")
	steps  = flag.Int("steps", 50, "the steps of each timing")
)

func TestTraining(t *testing.T) {
	if *program == "" {
		t.Skip("run `make check-gpu-training` on a machine with a GPU")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Run("gradients", checkGradients)
	t.Run("accuracy", checkAccuracy)
	t.Run("step", timeSteps)
	t.Run("epoch", timeEpochs)
}

func checkGradients(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	autoencoder := mae.MAE{Encoder: modeltest.ViTS(), Decoder: vit.Stack{Width: 128, Depth: 2, Heads: 16}}
	classifier := vit.Classifier{Encoder: modeltest.ViTS(), Classes: 6}
	orders, scales := make([][]int32, 2), make([][]float32, 2)
	for i := range orders {
		for _, patch := range rng.Perm(autoencoder.Patches()) {
			orders[i] = append(orders[i], int32(patch))
		}
		scales[i] = slices.Repeat([]float32{1.25}, 2*classifier.Depth)
		scales[i][5+i] = 0
	}
	compare := func(specs []weights.Spec, more any, loss modeltest.Graph) {
		set, images := weights.Init(specs, rng), phantom.Series(224, len(orders))
		want := modeltest.Gradients(t, models.CPU(), set, loss, trainer.Bytes(images), more)
		for precision, limit := range map[string]float64{models.FP32: 1e-4, models.BF16: modeltest.BF16Error} {
			backend, err := models.Open(*device, precision)
			require.NoError(t, err)
			worst, name := modeltest.WorstError(t, want, modeltest.Gradients(t, backend, set, loss, trainer.Bytes(images), more))
			t.Logf("%s: the gradient of %s is furthest from the CPU's, by %.2g of its length", precision, name, worst)
			assert.Less(t, worst, limit)
		}
	}
	compare(autoencoder.Specs(), orders, func(p models.Params, inputs []*graph.Node) *graph.Node {
		return autoencoder.Loss(p, trainer.Levels(inputs[0]), inputs[1], autoencoder.Visible(60))
	})
	compare(classifier.Specs(), scales, func(p models.Params, inputs []*graph.Node) *graph.Node {
		return graph.ReduceAllMean(graph.Square(graph.OneMinus(classifier.Forward(p, trainer.Levels(inputs[0]), inputs[1]).Logits)))
	})
}

func execute(t *testing.T, name string, arguments ...string) {
	command := exec.CommandContext(t.Context(), name, arguments...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), "CURRIMAE="+*program), t.Output(), os.Stderr
	require.NoError(t, command.Run())
}

func checkAccuracy(t *testing.T) {
	validationAUC := func(device, precision string) float64 {
		out := t.TempDir()
		execute(t, *program, "train", "--data", oracle.Shared(t, "data", "cxr_pediatric"), "--recipe", "small",
			"--device", device, "--precision", precision, "--out", out)
		trained, err := bundle.Open(run.Dir(out).Bundle())
		require.NoError(t, err)
		all, found := trained.Model("all")
		require.True(t, found)
		return *all.Validation.MacroAUC
	}
	want := validationAUC(models.DeviceCPU, models.FP32)
	for _, precision := range []string{models.FP32, models.BF16} {
		assert.Greater(t, validationAUC(*device, precision), want-0.01, precision)
	}
}

func timeSteps(t *testing.T) {
	execute(t, filepath.Join("..", "..", "benchmarks", "train-beside-peer"),
		*python, oracle.Shared(t, "peers"), *device, fmt.Sprint(*batch), fmt.Sprint(*steps))
}

// timeEpochs counts all that a stage of real pretraining does, the building of its graphs included.
func timeEpochs(t *testing.T) {
	const stages = 4
	out := t.TempDir()
	execute(t, *program, "pretrain", "--unlabeled", oracle.Shared(t, "data", "cxr_pediatric", "train"), "--recipe", "cxr",
		"--device", *device, "--precision", models.BF16, "--out", out,
		"--set", fmt.Sprint("pretrain.batch=", *batch), "--set", fmt.Sprint("pretrain.max_images=", 4*stages**steps**batch))
	for stage := range stages {
		history, err := run.Dir(out).Stage(run.Pretraining, method.SnapshotName(stage)).History()
		require.NoError(t, err)
		t.Logf("stage %d: %.0f images/s end to end, with %.0f%% of the time spent waiting for input",
			stage+1, float64(history.Steps**batch)/history.Seconds, 100*history.InputSeconds/history.Seconds)
	}
}
