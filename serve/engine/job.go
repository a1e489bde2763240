package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/dicomio"
)

const (
	// maxPicturePixels bounds all the pictures of one request.
	maxPicturePixels = 32 << 20
	// maxDeclinedShare of a volume's frames may go unscored, as for a blink. With more, none is trusted.
	maxDeclinedShare = 0.25
)

// job is a source that holds the memory to be scored. It keeps it between frames, as a deflated file stays
// inflated.
type job struct {
	Request
	engine *Engine
	source source
	// lanes is how many frames are in memory at once.
	lanes    int
	reserved int64
	// waited is the time that opening the source and getting its memory took.
	waited time.Duration
}

// begin opens one of a request's sources and waits for its memory, which run gives back.
func (e *Engine) begin(ctx context.Context, request Request, sources int, open func() (source, error)) (*job, error) {
	start := time.Now()
	j := &job{Request: request, engine: e}
	if err := e.onDecoder(ctx, func() (err error) { j.source, err = open(); return err }); err != nil {
		return nil, err
	}
	if j.source.declined != nil && !j.AcceptAll {
		return nil, j.source.declined
	}
	if err := j.awaitTurn(ctx); err != nil {
		return nil, err
	}
	j.Picture = min(j.Picture, int(math.Sqrt(maxPicturePixels/float64(sources*j.source.frames))))
	laneBytes := j.source.decodeBytes + 4*int64(j.pixels())
	// A volume leaves half of the memory to other requests if it can.
	j.lanes = max(1, min(j.source.frames, j.Models[0].device.width, int(e.budget.Decodes.Size()/2/laneBytes)))
	if j.source.hips {
		j.lanes = 1
	}
	j.reserved = int64(j.lanes)*laneBytes + int64(j.source.frames*j.Picture*j.Picture)
	if err := e.budget.Decodes.Wait(ctx, j.reserved); err != nil {
		return nil, err
	}
	j.waited = time.Since(start)
	return j, nil
}

func (j *job) awaitTurn(ctx context.Context) error {
	if !j.Background {
		return nil
	}
	return j.engine.precedence.await(ctx)
}

func (j *job) pixels() int {
	size := j.bundle().Preprocess.Size
	return size * size
}

// run returns the results of every frame, or the first fault.
func (j *job) run(ctx context.Context) ([]Result, error) {
	results := make([]Result, j.source.frames*len(j.Models))
	frames, framesCtx := errgroup.WithContext(ctx)
	frames.SetLimit(j.lanes)
	for frame := 0; frame < j.source.frames && framesCtx.Err() == nil; frame++ {
		if frame == 0 || j.awaitTurn(framesCtx) == nil { // the first frame's turn came before its memory
			frames.Go(func() error { return j.scoreFrame(framesCtx, frame, results[frame*len(j.Models):]) })
		}
	}
	err := cmp.Or(frames.Wait(), ctx.Err())
	tolerated := int(maxDeclinedShare * float64(len(results)))
	if j.source.hips {
		tolerated = len(j.Models) // a prosthesis on one side says nothing of the other
	}
	j.source = source{} // garbage before its memory is handed on
	j.engine.budget.Decodes.Release(j.reserved)
	if err != nil {
		return nil, err
	}
	unscored := slices.DeleteFunc(slices.Clone(results), func(result Result) bool { return result.Scores != nil })
	if len(unscored) > tolerated {
		return nil, unscored[0].Declined
	}
	return results, nil
}

// scoreFrame decodes a frame once, runs each network that the models need once, and fills a result for each model.
func (j *job) scoreFrame(ctx context.Context, frame int, results []Result) error {
	start, e := time.Now(), j.engine
	e.images.Add(1)
	defer e.images.Add(-1)
	values := e.inputs.Get().(*[]float32)
	defer e.inputs.Put(values)
	*values = slices.Grow((*values)[:0], j.pixels())[:j.pixels()]

	shared := Result{Frame: frame, Size: j.source.size}
	err := e.onDecoder(ctx, func() error {
		decodeStart := time.Now()
		input, err := j.source.input(ctx, frame, j.Picture, *values)
		if err == nil {
			j.describe(&shared, input)
		}
		shared.Timing.Decode = time.Since(decodeStart)
		return err
	})
	var outputs outputsByNetwork
	if err == nil && (shared.Declined == nil || j.AcceptAll) {
		outputs, shared.Timing.Inference, err = e.infer(ctx, j.Models, *values)
	}
	if err != nil {
		return err
	}
	shared.Timing.Queue = j.waited + time.Since(start) - shared.Timing.Decode - shared.Timing.Inference
	for index, model := range j.Models {
		results[index] = shared
		results[index].Model = model
		if outputs != nil {
			results[index].combine(outputs, j.Attention)
		}
	}
	return nil
}

func (j *job) describe(result *Result, input dicomio.Input) {
	result.Box, result.Picture, result.InputDigest = input.Box, input.Picture, sha256.Sum256(input.Pixels.Pix)
	if result.Hip = input.Hip; result.Hip != "" {
		result.Frame = 0
	}
	result.Declined = cmp.Or(j.source.declined, j.bundle().DeclineInput(input.Pixels))
}

// onDecoder runs work on a file's bytes, at most one for each core. A panic there fails that file alone.
func (e *Engine) onDecoder(ctx context.Context, work func() error) (err error) {
	if err := e.decoders.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.decoders.Release(1)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("decoding panicked: %v", cause)
		}
	}()
	return work()
}
