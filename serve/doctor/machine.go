package doctor

import (
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/currimae/currimae/serve/onnxrt"
)

func (r *report) checkRuntime() {
	version, err := onnxrt.Version()
	r.need("ONNX Runtime", err, version+", "+loadedFrom("libonnxruntime"))
}

func (r *report) checkProcessor() {
	found := []string{runtime.GOARCH, fmt.Sprintf("%d cores", runtime.GOMAXPROCS(0))}
	for _, feature := range []struct {
		name    string
		present bool
	}{
		{"AVX2", cpu.X86.HasAVX2},
		{"AVX-512", cpu.X86.HasAVX512},
		{"VNNI", cpu.X86.HasAVX512VNNI || cpu.X86.HasAVXVNNI},
		{"BF16", cpu.X86.HasAVX512BF16},
	} {
		if !feature.present {
			feature.name = "no " + feature.name
		}
		found = append(found, feature.name)
	}
	r.need("processor", nil, strings.Join(found, ", "))
}

// checkGPU needs one only for a server that is set to use it.
func (r *report) checkGPU(job Job) {
	device, needed := onnxrt.Options{Device: onnxrt.CUDA}, job.Server != nil && job.Server.Engine.Runtime.Device == onnxrt.CUDA
	if needed {
		device = job.Server.Engine.Runtime
	}
	if err := device.Check(); err != nil && !needed {
		r.note("GPU for serving", err.Error())
	} else {
		r.need("GPU for serving", err, fmt.Sprint("CUDA device ", device.GPU))
	}
	if err := job.TrainOnGPU(); err != nil {
		r.note("GPU for training", err.Error())
	} else {
		r.need("GPU for training", nil, "CUDA starts")
	}
}
