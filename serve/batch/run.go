package batch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/currimae/currimae/training/progress"
)

// run takes a listing to an output, and counts the files.
type run struct {
	listing
	scorer   scorer
	disk     *scratch
	progress io.Writer

	counts [statuses]int
	// kept counts the files that an earlier run finished.
	kept int
}

func (r *run) to(ctx context.Context, out output) error {
	pending, err := r.pending(ctx, out)
	if err != nil {
		return err
	}
	if err = r.score(ctx, pending, out); err == nil {
		err = out.finish()
	}
	if err != nil {
		return fmt.Errorf("cannot save more results, and those written so far are sound: %w", err)
	}
	return r.verdict()
}

// pending lists the files that are still to be scored.
func (r *run) pending(ctx context.Context, out output) (*spool, error) {
	pending, err := r.disk.spool()
	if err != nil {
		return nil, err
	}
	return pending, r.files.each(func(file entry) error {
		status, kept, err := out.kept(file)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if !kept {
			return pending.add(file)
		}
		r.counts[status]++
		r.kept++
		return nil
	})
}

// score stops without an error when ctx ends.
func (r *run) score(ctx context.Context, files *spool, out output) (err error) {
	if files.length == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	promises := make(chan chan outcome, lookAhead)
	var readErr error
	go func() {
		defer close(promises)
		if err := r.scorer.all(ctx, files, promises); ctx.Err() == nil {
			readErr = err
		}
	}()
	defer func() {
		cancel()
		for promise := range promises {
			<-promise
		}
		err = cmp.Or(err, readErr)
	}()
	bar := progress.New(r.progress, "scoring", files.length)
	defer progress.End(bar)
	everySecond := time.NewTicker(time.Second)
	defer everySecond.Stop()

	for promise := <-promises; promise != nil && err == nil; {
		select {
		case <-everySecond.C:
			err = out.save()
		case o := <-promise:
			if o.interrupted {
				return nil
			}
			r.counts[o.status]++
			_ = bar.Add(1) // scoring goes on without a terminal
			err, promise = out.add(o), <-promises
		}
	}
	return err
}

// verdict prints the summary.
func (r *run) verdict() error {
	summary := fmt.Sprintf("%d scored, %d declined, %d failed, %d skipped",
		r.counts[scored], r.counts[declined], r.counts[failed], r.counts[skipped]+r.companions)
	if r.kept > 0 {
		summary += fmt.Sprintf(" (%d kept from the run before)", r.kept)
	}
	fmt.Fprintln(r.progress, summary)
	images := r.counts[scored] + r.counts[declined] + r.counts[failed]
	switch done := images + r.counts[skipped]; {
	case done < r.files.length:
		return fmt.Errorf("interrupted after %d of %d files", done, r.files.length)
	case r.counts[failed] > 0:
		return fmt.Errorf("%d of %d files could not be scored: see the error column", images-r.counts[scored], images)
	case r.counts[declined] > 0:
		return fmt.Errorf("%d of %d files do not suit the model: see the error column, or pass --accept-all", r.counts[declined], images)
	}
	return nil
}
