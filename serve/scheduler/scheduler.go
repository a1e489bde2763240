// Package scheduler decides when, on how many threads and in what batches the networks run.
package scheduler

import (
	"context"
	"time"

	"github.com/currimae/currimae/serve/onnxrt"
)

// Session runs a network on images laid end to end. It is an *onnxrt.Session.
type Session interface {
	Run(ctx context.Context, images []float32, batch int) (onnxrt.Outputs, error)
}

// Network is a single network, ready to run.
type Network struct {
	// Wide uses the GPU, or every core. Cores can do without it.
	Wide Session
	// Narrow uses one core. Only Cores needs it.
	Narrow Session
	// MaxBatch is a power of two. Only Batcher needs it.
	MaxBatch int
}

// Run is what one network made of one image.
type Run struct {
	onnxrt.Outputs
	Start, End time.Time
}

// Scheduler shares a device between callers.
type Scheduler interface {
	// Run scores one image with each network. Load is how many images are being worked on, this one included.
	// Once it returns, even with an error, it no longer reads image.
	Run(ctx context.Context, networks []*Network, image []float32, load int) ([]Run, error)
}

func timedRun(ctx context.Context, session Session, images []float32, batch int, observe func(batch int)) (Run, error) {
	observe(batch)
	start := time.Now()
	outputs, err := session.Run(ctx, images, batch)
	return Run{Outputs: outputs, Start: start, End: time.Now()}, err
}
