// Package dryrun_test takes training's steps through compute-cuda with no GPU, on the driver of testdata/driver.c.
// That checks the calls and the memory, and no value. A process loads its driver once, hence the package.
package dryrun_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/benchmarks/training"
	"github.com/currimae/currimae/models"
)

// capacity names the device's memory, in MiB.
const capacity = "DRY_RUN_MIB"

func TestDryRun(t *testing.T) {
	dir := t.TempDir()
	driver := filepath.Join(dir, "libcuda.so.1")
	output, err := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-o", driver, "testdata/driver.c").CombinedOutput()
	require.NoError(t, err, string(output))
	// Finding no symbols of theirs, compute-cuda does without the last two, even where they are installed.
	for _, name := range []string{"libcublas.so.13", "libcublasLt.so.13", "libcudnn.so.9"} {
		require.NoError(t, os.Symlink(driver, filepath.Join(dir, name)))
	}
	t.Setenv("GOMLX_CUDA_LIB_DIR", dir)
	t.Setenv(capacity, "81920")
	t.Run("every network", checkNetworks)
	t.Run("little memory", checkMemory)
}

func takeSteps(t *testing.T, job training.Job) error {
	job.Device, job.Results = models.DeviceCUDA, io.Discard
	return training.Run(t.Context(), job)
}

func checkNetworks(t *testing.T) {
	for _, job := range []training.Job{
		{Recipe: "small", Batch: 4},
		{Recipe: "gxmae-small", Batch: 4},
		{Recipe: "hip-small", Batch: 4},
		// The first layer's map has more places than a launch may have rows of 32.
		{Recipe: "cxr", Batch: 256, Set: []string{"method=scratch", "model={kind: resnet, resnet: {width: 8, depths: [1, 1]}}"}},
	} {
		for _, job.Precision = range []string{models.FP32, models.BF16} {
			job.Steps = 1
			assert.NoError(t, takeSteps(t, job), "%s in %s", job.Recipe, job.Precision)
		}
	}
}

// checkMemory looks for the least memory in which a few steps fit, and then takes many.
func checkMemory(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or finalizers would hide what a step fails to free
	job := training.Job{Recipe: "small", Set: []string{"method=scratch"}, Batch: 192, Steps: 2}
	const tooLittle = 200
	mebibytes := tooLittle
	for ; ; mebibytes += mebibytes / 16 {
		t.Setenv(capacity, fmt.Sprint(mebibytes))
		err := takeSteps(t, job)
		if err == nil {
			break
		}
		require.ErrorContains(t, err, "gpu_micro_batch", "with %d MiB", mebibytes)
	}
	require.Greater(t, mebibytes, tooLittle, "the first try must not fit")
	job.Steps = 40
	require.NoError(t, takeSteps(t, job), "with %d MiB", mebibytes)
}
