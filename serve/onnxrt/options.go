package onnxrt

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strconv"

	ort "github.com/yalue/onnxruntime_go"
	"golang.org/x/sys/cpu"
)

// Device is where a session computes.
type Device string

// The devices.
const (
	CPU  Device = "cpu"
	CUDA Device = "cuda"
)

// Options says how to run a network. The zero value uses every core of the CPU.
type Options struct {
	Device Device
	// Threads is how many cores one run may use. Zero means all that the container's quota allows.
	Threads int
	// GPU is the number of the CUDA device.
	GPU int
	// GPUMemory bounds the session's arena on the GPU, in bytes. Zero sets no bound.
	GPUMemory int64
}

func (o Options) validate() error {
	switch {
	case o.Device != "" && o.Device != CPU && o.Device != CUDA:
		return fmt.Errorf("the device must be %s or %s, not %q", CPU, CUDA, o.Device)
	case o.Threads < 0 || o.GPU < 0 || o.GPUMemory < 0:
		return errors.New("the threads, the GPU's number and its memory cannot be negative")
	case o.Device != CUDA && (o.GPU != 0 || o.GPUMemory != 0):
		return errors.New("a GPU's number or memory needs --device cuda")
	}
	return nil
}

// Check loads ONNX Runtime and reports whether the device can start, before any model is read.
func (o Options) Check() error {
	settings, err := o.settings()
	if err == nil {
		release(settings)
	}
	return err
}

// settings returns session options that the caller must release.
func (o Options) settings() (*ort.SessionOptions, error) {
	if err := cmp.Or(o.validate(), load()); err != nil {
		return nil, err
	}
	settings, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	if err := o.apply(settings); err != nil {
		release(settings)
		return nil, err
	}
	return settings, nil
}

func (o Options) apply(settings *ort.SessionOptions) error {
	err := cmp.Or(
		settings.SetIntraOpNumThreads(cmp.Or(o.Threads, runtime.GOMAXPROCS(0))),
		// Every session has its own threads: left spinning, they would slow the next session and burn an idle core.
		settings.AddSessionConfigEntry("session.force_spinning_stop", "1"),
		settings.AddSessionConfigEntry("session.x64quantprecision", exactInt8()),
	)
	if err != nil || o.Device != CUDA {
		return err
	}
	if err := o.appendCUDA(settings); err != nil {
		return fmt.Errorf("CUDA cannot start (it needs an NVIDIA GPU, its driver, and the runtime from `make cuda`): %w", oneLine(err))
	}
	// Only a warning tells of operators that the runtime has left on the CPU.
	return settings.SetLogSeverityLevel(ort.LoggingLevelWarning)
}

// exactInt8 asks for the slower int8 kernel only where the fast one would saturate in 16 bits: without VNNI.
// The runtime obeys the request on any processor.
func exactInt8() string {
	if cpu.X86.HasAVX512VNNI || cpu.X86.HasAVXVNNI {
		return "0"
	}
	return "1"
}

// Bits of the runtime's AttentionBackend.
const flashAttention, efficientAttention, plainAttention = 1, 2, 16

func (o Options) appendCUDA(settings *ort.SessionOptions) error {
	provider, err := ort.NewCUDAProviderOptions()
	if err != nil {
		return err
	}
	defer release(provider)
	values := map[string]string{
		"device_id": strconv.Itoa(o.GPU),
		// TF32 keeps 10 bits of each factor, so scores would drift from the CPU's.
		"use_tf32": "0",
		// Turing would get TensorRT's fp16 attention, which for up to 128 tokens ignores the file's scale.
		"sdpa_kernel": strconv.Itoa(flashAttention | efficientAttention | plainAttention),
	}
	if o.GPUMemory > 0 {
		values["gpu_mem_limit"] = strconv.FormatInt(o.GPUMemory, 10)
	}
	if err := provider.Update(values); err != nil {
		return err
	}
	return settings.AppendExecutionProviderCUDA(provider)
}

// release frees an object of the binding, which has no finalizers. Only freeing one twice can fail.
func release(object interface{ Destroy() error }) {
	_ = object.Destroy()
}
