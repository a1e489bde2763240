package batch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/currimae/currimae/serve/scorefile"
	"github.com/currimae/currimae/training/dataset"
)

// entry is a file that was listed, or a place that could not be read.
type entry struct {
	Path               string
	Fault              scorefile.Fault
	Companion, InShard bool
}

// listing is the files of a job's shard, each once, in order.
type listing struct {
	files      *spool
	index      index
	companions int
}

// list fails if a path that the user named does not exist. Trouble further down becomes an entry.
func list(ctx context.Context, job Job, disk *scratch) (l listing, err error) {
	all, err := disk.spool()
	if err != nil {
		return l, err
	}
	find := finder{ctx: ctx, job: job, found: all}
	find.output, _ = os.Stat(job.Out) // there may be none yet
	for _, path := range job.Paths {
		if err := find.argument(path); err != nil {
			return l, err
		}
	}
	if find.images == 0 {
		return l, errors.New("there are no files to score")
	}
	if l.files, err = disk.spool(); err != nil {
		return l, err
	}
	if l.index, err = disk.index(all.length); err != nil {
		return l, err
	}
	err = all.each(l.add)
	return l, err
}

func (l *listing) add(e entry) error {
	key := keyOf(e.Path)
	known, place, err := l.index.find(key)
	if err != nil || known.Key == key {
		return err
	}
	if err := l.index.put(place, slot{Key: key, Wanted: e.InShard && !e.Companion}); err != nil || !e.InShard {
		return err
	}
	if e.Companion {
		l.companions++
		return nil
	}
	return l.files.add(e)
}

// finder turns a job's arguments into entries.
type finder struct {
	ctx context.Context
	job Job
	// output is the results file, if it exists already. It is not an input.
	output fs.FileInfo
	found  *spool
	images int
}

func (f *finder) argument(path string) error {
	if path == "-" {
		return f.standardInput()
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.ContainsAny(path, wildcards) && doublestar.ValidatePattern(path):
		before := f.found.length
		if err := f.addAll(glob(path)); err != nil || f.found.length > before {
			return err
		}
		return fmt.Errorf("no file matches %s", path)
	case err != nil:
		return err
	case !info.IsDir() && dataset.IsList(path) && !f.isOutput(path):
		return f.labelFile(path)
	}
	return f.addAll(path, dataset.Walk(path))
}

func (f *finder) labelFile(path string) error {
	images, err := dataset.Listed(path)
	for _, image := range images {
		if err == nil {
			err = f.add(filepath.Dir(path), dataset.Entry{Path: image})
		}
	}
	return err
}

// standardInput takes a path from each line or, as from find -print0, from before each NUL.
func (f *finder) standardInput() error {
	const longestPath = 64 << 10
	input, end := bufio.NewReaderSize(f.job.Stdin, longestPath), byte('\n')
	if start, _ := input.Peek(longestPath); bytes.IndexByte(start, 0) >= 0 { // an error comes again below
		end = 0
	}
	for {
		line, err := input.ReadSlice(end)
		if errors.Is(err, bufio.ErrBufferFull) {
			return errors.New("standard input is no list of paths: a line is too long")
		} else if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("reading standard input: %w", err)
		}
		path := strings.TrimSuffix(string(line), string(end))
		if end == '\n' {
			path = strings.TrimPrefix(strings.TrimSuffix(path, "\r"), "\ufeff")
		}
		if path != "" {
			if err := f.addAll(path, dataset.Walk(path)); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
}

func (f *finder) addAll(root string, entries iter.Seq[dataset.Entry]) error {
	for found := range entries {
		if err := f.add(root, found); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) add(root string, found dataset.Entry) error {
	if err := f.ctx.Err(); err != nil || f.isOutput(found.Path) {
		return err
	}
	if !found.Companion {
		f.images++
	}
	return f.found.add(entry{found.Path, scorefile.FaultOf(found.Err), found.Companion, f.job.Shard.holds(root, found.Path)})
}

func (f *finder) isOutput(path string) bool {
	if f.output == nil || filepath.Base(path) != f.output.Name() {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, f.output)
}
