package models_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
)

func TestOpenNamesWhatItDoesNotKnow(t *testing.T) {
	_, err := models.Open("gpu", models.FP32)
	require.EqualError(t, err, `the device must be cpu or cuda, not "gpu"`)
	_, err = models.Open(models.DeviceCPU, "fp16")
	require.EqualError(t, err, `the precision of training must be fp32 or bf16, not "fp16"`)
}

func TestAMissingGPUIsOneLineAndNoFallback(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "-1")
	backend, err := models.Open(models.DeviceCUDA, models.FP32)
	require.Nil(t, backend)
	require.Regexp(t, `^cannot train on cuda: .+$`, err.Error())
	t.Log(err)
}
