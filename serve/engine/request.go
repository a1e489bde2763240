package engine

import (
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/models/bundle"
)

// Request says how to score. Only Models is required.
type Request struct {
	// Models are of one bundle, and share each decoding and each network's run.
	Models []*Model
	// AcceptAll scores the images that the bundle's checks decline, and gives the reason in Result.Declined.
	AcceptAll bool
	// Background work takes no place in the queue, and gives way to other requests.
	Background bool
	// Picture asks for Result.Picture, with no side longer than this. Many frames make it smaller.
	Picture int
	// Attention asks for Result.Attention.
	Attention bool
	// Inspect sees each file's content before it is opened, and must keep no reference to it.
	Inspect func(content []byte)
	// Landmarks holds the .pts file of each image, for a bundle that needs them. ScorePath finds its own.
	Landmarks [][]byte
}

func (r Request) bundle() *bundle.Bundle { return r.Models[0].Bundle }

// Outcome is what became of one file.
type Outcome struct {
	// Results holds, for each frame or hip in order, a result for each model. It is empty if any frame failed.
	Results []Result
	Err     error
}

// ScoreFiles scores the contents of image files. Each file fails alone, in its Outcome; the error is for the
// whole request: ErrOverloaded, or the end of ctx.
func (e *Engine) ScoreFiles(ctx context.Context, request Request, files ...[]byte) ([]Outcome, error) {
	return e.score(ctx, request, len(files), func(index int) (source, error) { return request.openFile(index, files[index]) })
}

// ScorePath scores the file at path, and waits for the memory to read it.
func (e *Engine) ScorePath(ctx context.Context, request Request, path string) ([]Result, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // a pipe or a device might never end
		return nil, &os.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	case info.Size() > dicomio.MaxFileBytes:
		return nil, dicomio.ErrTooLong
	}
	content, release, err := e.budget.ReadFile(ctx, path, info.Size())
	if err != nil {
		return nil, err
	}
	defer release()
	// What is wrong with the file itself comes first, so that a report is not said to lack landmarks.
	return only(e.score(ctx, request, 1, func(int) (source, error) {
		return request.open(content, func() ([]byte, error) { return landmarks.ReadFor(path) })
	}))
}

// ScoreTensor scores model inputs that are laid end to end, with values from 0 to 1. Each counts as a frame.
func (e *Engine) ScoreTensor(ctx context.Context, request Request, values []float32) ([]Result, error) {
	return only(e.score(ctx, request, 1, func(int) (source, error) { return request.openTensor(values) }))
}

func only(outcomes []Outcome, err error) ([]Result, error) {
	if err != nil {
		return nil, err
	}
	return outcomes[0].Results, outcomes[0].Err
}

// score takes one place in the queue, and works through count sources a few at a time.
func (e *Engine) score(ctx context.Context, request Request, count int, open func(index int) (source, error)) ([]Outcome, error) {
	if len(request.Models) == 0 || slices.ContainsFunc(request.Models, func(model *Model) bool { return model.Bundle != request.bundle() }) {
		return nil, errors.New("a request needs one or more models of one bundle")
	}
	if !request.Background {
		select {
		case e.places <- struct{}{}:
			defer func() { <-e.places }()
			defer e.precedence.serve()()
		default:
			return nil, ErrOverloaded
		}
	}
	var sources errgroup.Group
	sources.SetLimit(request.Models[0].device.width)
	outcomes := make([]Outcome, count)
	for index := range outcomes {
		// One at a time, so that a request has only one opened file that the budget does not cover.
		job, err := e.begin(ctx, request, count, func() (source, error) { return open(index) })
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
			if result.Scores != nil {
				e.config.Observer.Scored(result)
			}
		}
	}
	return outcomes, nil
}
