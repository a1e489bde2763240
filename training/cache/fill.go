package cache

import (
	"context"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/training/parallel"
	"github.com/currimae/currimae/training/progress"
)

// filling adds to the cache, under its lock.
type filling struct {
	*Cache
	shelf
	jobs []*job
	// mutex guards what follows, and all writing.
	mutex   sync.Mutex
	done    int
	roomy   bool
	skipped map[*Group]int
}

func (c *Cache) fill(ctx context.Context, s shelf, jobs []*job) error {
	bar := progress.New(c.progress, "decoding", len(jobs))
	defer progress.End(bar)
	f := &filling{Cache: c, shelf: s, jobs: jobs, skipped: map[*Group]int{}}
	// The jobs start in order, so a pack is written and checked nearly in sequence.
	return parallel.Each(ctx, len(jobs), func(ctx context.Context, i int) error {
		j := jobs[i]
		row, pictures, err := f.decode(ctx, j)
		if failure, ok := errors.AsType[*dicomio.Error](err); ok && failure.Code == dicomio.DecoderFailed {
			row, pictures, err = f.decode(ctx, j) // a busy machine may have been the cause
		}
		f.mutex.Lock()
		defer f.mutex.Unlock()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case isUnreadable(err):
			err = f.skip(j, err)
		case err != nil:
			err = fmt.Errorf("%s: %w", j.path, err)
		default:
			err = f.store(j, row, pictures)
		}
		f.done++
		_ = bar.Add(1)
		return err
	})
}

// decode reads the job's file for its digest, and returns the ledger's row and the pictures that are new.
func (f *filling) decode(ctx context.Context, j *job) (row []byte, pictures map[*pack]*image.Gray, err error) {
	j.Digest = ""
	began := f.now()
	file, err := describe(j.path)
	if err != nil {
		return nil, nil, err
	}
	data, err := file.read()
	if err != nil {
		return nil, nil, err
	}
	j.Digest = digestOf(data)
	pts, err := j.readLandmarks()
	if err != nil {
		return nil, nil, err
	}
	if began.Sub(file.changed) > settled && file.digestIn(f.ledger) != j.Digest {
		row = file.ledgerRow(j.Digest)
	}
	packs := f.packsWithout(j)
	if len(packs) == 0 {
		return row, nil, nil
	}
	opened, err := dicomio.Open(data)
	if err == nil && j.Landmarks != "" {
		opened, err = opened.WithLandmarks(pts)
	}
	pictures = map[*pack]*image.Gray{}
	for i := 0; i < len(packs) && err == nil; i++ {
		pictures[packs[i]], err = packs[i].view.Of(ctx, opened)
	}
	return row, pictures, err
}

func (f *filling) store(j *job, row []byte, pictures map[*pack]*image.Gray) error {
	if len(pictures) > 0 && !f.roomy {
		if err := f.checkRoom(); err != nil {
			return err
		}
		f.roomy = true
	}
	for p, picture := range pictures {
		if err := p.add(j.Key(), picture); err != nil {
			return err
		}
	}
	if row == nil {
		return nil
	}
	return f.ledger.add(row)
}

// checkRoom waits for the first new picture, since files that have only moved need no room.
// It takes every picture for a square.
func (f *filling) checkRoom() error {
	var need uint64
	for _, j := range f.jobs[f.done:] {
		for _, group := range j.groups {
			for _, view := range group.Views {
				need += uint64(view.Samples()*view.Side*view.Side + entrySize + ledgerRowSize)
			}
		}
	}
	free, err := f.freeBytes(f.dir)
	if err == nil && need > free {
		err = unwritable(fmt.Errorf("the images need about %s, and %s has %s free", humanize.IBytes(need), f.dir, humanize.IBytes(free)))
	}
	return err
}

func (f *filling) skip(j *job, cause error) error {
	j.Skipped = true
	for _, group := range j.groups {
		f.skipped[group]++
		if limit := (len(group.Paths) + 99) / 100; f.skipped[group] > limit && !group.Optional {
			return fmt.Errorf("more than %d of the %d %s images cannot be read, such as %s: %w", limit, len(group.Paths), group.Name, j.path, cause)
		}
	}
	slog.Warn("skipping an unreadable image", "path", j.path, "cause", cause)
	return nil
}
