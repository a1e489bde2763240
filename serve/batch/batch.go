// Package batch scores files and folders into a CSV file.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/training/progress"
)

// DefaultMemory has room for the largest file that is read, and for decoding it.
const DefaultMemory = 4 * dicomio.MaxFileBytes

// lookAhead is how many files may finish while an earlier one, which is written first, is still being scored.
const lookAhead = 1024

// Job says what to score and where the results go.
type Job struct {
	// Engine names one bundle. With no Models, its default model is used.
	Engine engine.Config
	Paths  []string
	// Out is the CSV file, or "-" for Stdout.
	Out              string
	Stdout, Progress io.Writer
}

// Run scores every file, and then fails if any file did. It leaves Out alone until scoring can begin.
func Run(ctx context.Context, job Job) error {
	previous, err := previousOutput(job.Out)
	if err != nil {
		return err
	}
	entries, err := list(ctx, job.Paths, previous)
	if err != nil {
		return err
	}
	if len(job.Engine.Models) == 0 {
		job.Engine.Models = []string{bundle.DefaultAlias}
	}
	job.Engine.Memory = cmp.Or(job.Engine.Memory, DefaultMemory)
	scorer, err := engine.Open(ctx, job.Engine)
	if err != nil {
		return err
	}
	defer scorer.Close()
	if job.Out == "-" {
		return write(ctx, scorer, entries, job.Stdout, job.Progress)
	}
	out, err := os.Create(job.Out)
	if err != nil {
		return err
	}
	err = write(ctx, scorer, entries, out, job.Progress)
	return cmp.Or(out.Close(), err)
}

// previousOutput describes the file that will be replaced, if any. It refuses anything but earlier results:
// `--out *.png` names an image when the CSV's name was forgotten, and a label file is a slip away.
func previousOutput(out string) (fs.FileInfo, error) {
	info, err := os.Stat(out)
	if out == "-" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return info, err
	}
	old, err := os.Open(out)
	if err != nil {
		return nil, err
	}
	defer old.Close()
	header := strings.Join(leadingColumns, ",")
	start, err := io.ReadAll(io.LimitReader(old, int64(len(header))))
	if err == nil && string(start) != header {
		err = fmt.Errorf("%s holds no earlier results, so it will not be replaced", out)
	}
	return info, err
}

// scoreAll scores several files at once, and yields a promise of each one's outcome in order.
func scoreAll(ctx context.Context, scorer *engine.Engine, entries []entry) <-chan chan engine.Outcome {
	promises := make(chan chan engine.Outcome, lookAhead)
	go func() {
		defer close(promises)
		var workers errgroup.Group
		workers.SetLimit(scorer.Width())
		for _, file := range entries {
			if ctx.Err() != nil {
				break
			}
			promise := make(chan engine.Outcome, 1)
			promises <- promise
			workers.Go(func() error {
				outcome := engine.Outcome{Err: file.err}
				if file.err == nil {
					outcome.Results, outcome.Err = scorer.ScorePath(ctx, engine.For(scorer.Models()...), file.path)
				}
				promise <- outcome
				return nil
			})
		}
		_ = workers.Wait() // faults are in the outcomes
	}()
	return promises
}

func write(ctx context.Context, scorer *engine.Engine, entries []entry, out, progressTo io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	promises := scoreAll(ctx, scorer, entries)
	defer func() {
		cancel()
		for promise := range promises {
			<-promise
		}
	}()
	rows := newTable(out, scorer.Models())
	bar := progress.New(progressTo, "scoring", len(entries))
	defer progress.End(bar)
	everySecond := time.NewTicker(time.Second)
	defer everySecond.Stop()

	done, failed := 0, 0
	for promise := <-promises; promise != nil; {
		select {
		case <-everySecond.C:
			if err := rows.flush(); err != nil {
				return err
			}
		case outcome := <-promise:
			if outcome.Err != nil && ctx.Err() != nil {
				promise = nil // the file is not at fault
				continue
			}
			if outcome.Err != nil {
				rows.addFailure(entries[done].path, outcome.Err)
				failed++
			}
			rows.addResults(entries[done].path, outcome.Results)
			done++
			_ = bar.Add(1) // scoring goes on without a terminal
			promise = <-promises
		}
	}
	return cmp.Or(rows.flush(), verdict(len(entries), done, failed))
}

func verdict(files, done, failed int) error {
	switch {
	case done < files:
		return fmt.Errorf("interrupted after %d of %d files", done, files)
	case failed > 0:
		return fmt.Errorf("%d of %d files could not be scored: see the error column", failed, files)
	}
	return nil
}
