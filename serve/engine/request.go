package engine

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/dicomio"
)

// ErrBadTensor means that a tensor is not a stack of model inputs.
var ErrBadTensor = errors.New("the tensor is not a model input")

// Outcome is what became of one file.
type Outcome struct {
	// Results holds, for each frame in order, a result for each model. It is empty if any frame failed.
	Results []Result
	Err     error
}

// ScoreFiles scores the contents of image files with models of one bundle. Each file fails alone, in its
// Outcome; the error is for the whole request: ErrOverloaded, or the end of ctx.
func (e *Engine) ScoreFiles(ctx context.Context, models []*Model, files ...[]byte) ([]Outcome, error) {
	return e.score(ctx, models, len(files), func(index int) (source, error) {
		file, err := dicomio.Open(files[index])
		return fileSource(file, models[0]), err
	})
}

// ScorePath scores the file at path, and waits for the memory to read it.
func (e *Engine) ScorePath(ctx context.Context, models []*Model, path string) ([]Result, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // a pipe or a device might never end
		return nil, &os.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	}
	size := min(info.Size(), dicomio.MaxFileBytes)
	if err := e.budget.Files.Wait(ctx, size); err != nil {
		return nil, err
	}
	defer e.budget.Files.Release(size)
	return only(e.score(ctx, models, 1, func(int) (source, error) {
		file, err := dicomio.ReadFile(path)
		return fileSource(file, models[0]), err
	}))
}

// ScoreTensor scores model inputs that are laid end to end, with values from 0 to 1. Each counts as a frame.
func (e *Engine) ScoreTensor(ctx context.Context, models []*Model, values []float32) ([]Result, error) {
	return only(e.score(ctx, models, 1, func(int) (source, error) {
		size := models[0].Bundle.Preprocess.Size
		return source{
			frames: len(values) / (size * size),
			input: func(_ context.Context, frame int, dst []float32) (image.Rectangle, error) {
				copy(dst, values[frame*size*size:])
				return image.Rect(0, 0, size, size), nil
			},
		}, CheckTensor(values, size)
	}))
}

// CheckTensor returns ErrBadTensor unless values are whole inputs of that side, from 0 to 1.
func CheckTensor(values []float32, size int) error {
	if len(values) == 0 || len(values)%(size*size) != 0 {
		return fmt.Errorf("%w: %d values are not whole images of %d x %d", ErrBadTensor, len(values), size, size)
	}
	if index := slices.IndexFunc(values, func(value float32) bool { return !(value >= 0 && value <= 1) }); index >= 0 {
		return fmt.Errorf("%w: value %d is outside 0..1; send grey levels divided by 255, not standardised", ErrBadTensor, index)
	}
	return nil
}

func fileSource(file *dicomio.File, model *Model) source {
	if file == nil {
		return source{}
	}
	return source{
		frames:      file.Frames(),
		decodeBytes: file.DecodeBytes(),
		input: func(ctx context.Context, frame int, dst []float32) (image.Rectangle, error) {
			input, err := file.Input(ctx, frame, model.Bundle.Preprocess)
			if err == nil {
				input.Floats(dst)
			}
			return input.Box, err
		},
	}
}

func only(outcomes []Outcome, err error) ([]Result, error) {
	if err != nil {
		return nil, err
	}
	return outcomes[0].Results, outcomes[0].Err
}

// score takes one place in the queue, and works through count sources a few at a time.
func (e *Engine) score(ctx context.Context, models []*Model, count int, open func(index int) (source, error)) ([]Outcome, error) {
	if len(models) == 0 || slices.ContainsFunc(models, func(model *Model) bool { return model.Bundle != models[0].Bundle }) {
		return nil, errors.New("a request needs one or more models of one bundle")
	}
	select {
	case e.places <- struct{}{}:
		defer func() { <-e.places }()
	default:
		return nil, ErrOverloaded
	}
	var sources errgroup.Group
	sources.SetLimit(e.width)
	outcomes := make([]Outcome, count)
	for index := range outcomes {
		// One at a time, so that a request has only one opened file that the budget does not cover.
		job, err := e.begin(ctx, models, func() (source, error) { return open(index) })
		if err != nil {
			outcomes[index].Err = err
			continue
		}
		sources.Go(func() error {
			outcomes[index].Results, outcomes[index].Err = job.run(ctx)
			return nil
		})
	}
	_ = sources.Wait() // faults are in the outcomes
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, outcome := range outcomes {
		for _, result := range outcome.Results {
			e.config.Observer.Scored(result)
		}
	}
	return outcomes, nil
}
