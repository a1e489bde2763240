package models

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/gomlx/compute"
	cuda "github.com/gomlx/compute-cuda"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/gomlx/core/graph"
)

// The devices and precisions of training.
const (
	DeviceCPU  = "cpu"
	DeviceCUDA = "cuda"
	FP32       = "fp32"
	BF16       = "bf16" // matrix products only: weights, norms, the loss and the optimiser stay in float32
)

// accelerate wraps the Go back end in faster kernels where the processor has them, and reports whether those
// multiply in bfloat16 by themselves.
var accelerate = func(portable compute.Backend, _ bool) (_ compute.Backend, rounds bool) { return portable, false }

// narrowed is the set of back ends whose graphs must cast the factors of their products to bfloat16.
var narrowed sync.Map

// Open returns the back end that trains on a device in a precision, which default to the CPU and fp32.
// It never gives another device than the one asked for.
func Open(device, precision string) (compute.Backend, error) {
	if precision = cmp.Or(precision, FP32); precision != FP32 && precision != BF16 {
		return nil, fmt.Errorf("the precision of training must be fp32 or bf16, not %q", precision)
	}
	switch device {
	case DeviceCPU, "":
		backend, rounds := accelerate(portable(), precision == BF16)
		return narrowedIf(precision == BF16 && !rounds, backend), nil
	case DeviceCUDA:
		// TF32 would keep 10 bits of each factor. CUDA graphs take far more memory, and where they cannot get it,
		// compute-cuda 0.1 replays them in an arena that it has freed.
		backend, err := cuda.New("notf32,nograph")
		if err != nil {
			return nil, fmt.Errorf("cannot train on cuda: %w", firstLine(err))
		}
		return narrowedIf(precision == BF16, backend), nil
	}
	return nil, fmt.Errorf("the device must be cpu or cuda, not %q", device)
}

// CPU is the back end that trains in float32 on the processor.
var CPU = sync.OnceValue(func() compute.Backend {
	backend, _ := accelerate(portable(), false)
	return backend
})

// Portable is what Open gives on a processor without AVX-512. Its graphs are those of a GPU.
func Portable(precision string) compute.Backend { return narrowedIf(precision == BF16, portable()) }

// portable keeps each computation on one core, since GoMLX adds the partial sums of several cores in the order in
// which they finish. Equal inputs then give equal bits. Callers fill the other cores with computations side by side.
func portable() compute.Backend {
	backend, err := gobackend.New("intra_call_parallelism=1,ops_sequential,no_probe")
	if err != nil {
		panic(fmt.Errorf("the Go back end refuses its options: %w", err))
	}
	return backend
}

func narrowedIf(narrow bool, backend compute.Backend) compute.Backend {
	if narrow {
		narrowed.Store(backend, true)
	}
	return backend
}

// OnGPU reports whether backend does best on a whole batch at once.
func OnGPU(backend compute.Backend) bool { return backend.Name() == cuda.BackendName }

// Factor gives x the type in which its back end takes the factors of a matrix product.
func Factor(x *graph.Node) *graph.Node {
	if _, narrow := narrowed.Load(x.Graph().Backend()); narrow {
		return graph.ConvertDType(x, dtypes.BFloat16)
	}
	return x
}

// Widen takes a product of factors back to float32, if they were narrower.
func Widen(x *graph.Node) *graph.Node {
	if x.DType() == dtypes.BFloat16 {
		return graph.ConvertDType(x, dtypes.Float32)
	}
	return x
}

// Fuses reports whether the back end of x is the accelerated one of the CPU. It has the gradient of fused attention,
// and its linear layers pass over an image that is all zeros.
func Fuses(x *graph.Node) bool {
	return x.Graph().Backend().Capabilities().Operations[compute.OpTypeFusedScaledDotProductAttentionVJP]
}

// plainly is firstLine, but says what to do about a full GPU. compute-cuda keeps its types of error to itself.
func plainly(err error) error {
	if text := err.Error(); strings.Contains(text, "CUDA_ERROR_OUT_OF_MEMORY") || strings.Contains(text, "CUBLAS_STATUS_ALLOC_FAILED") {
		return errors.New("the GPU is out of memory: set pretrain.gpu_micro_batch or finetune.gpu_micro_batch to a smaller part of the batch")
	}
	return firstLine(err)
}

// firstLine drops the stack trace or the advice that follows the cause in GoMLX's errors.
func firstLine(err error) error {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return errors.New(cause)
}
