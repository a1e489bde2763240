package batch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// entry is a file to score, or a place that could not be read.
type entry struct {
	path string
	err  error
}

// walker lists files in the order of their paths' names, following symbolic links.
type walker struct {
	// output is the results file, if it exists already. It is not an input.
	output  fs.FileInfo
	entries []entry
}

// list fails if a path that the user named does not exist. Trouble further down becomes an entry.
func list(ctx context.Context, paths []string, output fs.FileInfo) ([]entry, error) {
	walk := walker{output: output}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
		walk.visit(ctx, path, nil)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(walk.entries) == 0 {
		return nil, errors.New("there are no files to score")
	}
	return walk.entries, nil
}

func (w *walker) visit(ctx context.Context, path string, ancestors []fs.FileInfo) {
	info, err := os.Stat(path)
	same := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
	switch {
	case err != nil:
		w.entries = append(w.entries, entry{path, err})
	case same(w.output), slices.ContainsFunc(ancestors, same), ctx.Err() != nil:
	case !info.IsDir():
		w.entries = append(w.entries, entry{path: path})
	default:
		children, err := os.ReadDir(path)
		if err != nil {
			w.entries = append(w.entries, entry{path, err})
		}
		for _, child := range children {
			if !strings.HasPrefix(child.Name(), ".") {
				w.visit(ctx, join(path, child.Name()), append(ancestors, info))
			}
		}
	}
}

// join keeps the folder as the user wrote it: cleaning "link/.." away would name another folder.
func join(folder, name string) string {
	if folder == "." {
		return name
	}
	return strings.TrimSuffix(folder, string(filepath.Separator)) + string(filepath.Separator) + name
}
