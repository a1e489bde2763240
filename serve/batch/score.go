package batch

import (
	"context"
	"slices"

	"github.com/suyashkumar/dicom/pkg/tag"
	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/scorefile"
)

// lookAhead is how many files may finish while an earlier one, which is written first, is still being scored.
const lookAhead = 4096

// status is what became of a file.
type status uint8

const (
	scored status = iota
	declined
	failed
	skipped
	statuses
)

// statusOf goes by a file's first row. A volume with a few declined frames counts as scored.
func statusOf(first scorefile.Row) status {
	switch {
	case first.Frame != scorefile.NoFrame:
		return scored
	case first.Fault.Code == engine.CodeNotScored:
		return declined
	}
	return failed
}

// passingFaults may be the machine's and not the file's, so the next run tries again.
var passingFaults = []string{
	engine.CodeUnreadable, engine.CodeOverloaded, engine.CodeInternal, string(dicomio.DecoderFailed), string(dicomio.TooLarge),
}

// outcome is a file's rows, ready to be written.
type outcome struct {
	path   string
	status status
	text   []byte
	// stamp is the state of the file before it was read. It is empty if the rows should not be used again.
	stamp string
	// interrupted marks a file that was not finished, through no fault of its own.
	interrupted bool
}

// scorer turns files into outcomes.
type scorer struct {
	engine  *engine.Engine
	request engine.Request
	layout  scorefile.Layout
	tags    []tag.Tag
}

// all scores several files at once, and sends a promise of each one's outcome in order.
func (s scorer) all(ctx context.Context, files *spool, promises chan<- chan outcome) error {
	var workers errgroup.Group
	workers.SetLimit(s.engine.Width())
	err := files.each(func(file entry) error {
		promise := make(chan outcome, 1)
		promises <- promise
		workers.Go(func() error { promise <- s.one(ctx, file); return nil })
		return ctx.Err()
	})
	_ = workers.Wait() // faults are in the outcomes
	return err
}

func (s scorer) one(ctx context.Context, file entry) outcome {
	request, fault, stamp := s.request, file.Fault, stampFor(s.layout, file.Path)
	var tags []string
	if len(s.tags) > 0 {
		request.Inspect = func(content []byte) { tags = tagValues(content, s.tags) }
	}
	var rows []scorefile.Row
	if fault.Code == "" {
		results, err := s.engine.ScorePath(ctx, request, file.Path)
		rows, fault = scorefile.Scored(file.Path, results), scorefile.FaultOf(err)
	}
	if fault.Code == string(dicomio.NoPixels) && s.isOtherObject(ctx, file.Path) {
		return outcome{path: file.Path, status: skipped}
	}
	if fault.Code != "" {
		rows = scorefile.Failed(file.Path, request.Models, fault)
	}
	if slices.Contains(passingFaults, fault.Code) {
		stamp = ""
	}
	for index := range rows {
		rows[index].Tags = tags
	}
	return outcome{file.Path, statusOf(rows[0]), s.layout.Text(rows), stamp, fault.Code != "" && ctx.Err() != nil}
}

// isOtherObject reads the file again, within the engine's memory, which spares every image a second look.
func (s scorer) isOtherObject(ctx context.Context, path string) (other bool) {
	request := s.request
	request.Inspect = func(content []byte) { other = isOtherObject(content) }
	_, _ = s.engine.ScorePath(ctx, request, path) // it fails as before
	return other
}
