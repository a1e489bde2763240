package batch

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/currimae/currimae/training/dataset"
)

const wildcards = "*?[{"

// glob yields the files that a pattern matches, and those in the folders that it matches, in the order of
// dataset.Walk. base is the folder before the first wildcard.
func glob(pattern string) (base string, matches iter.Seq[dataset.Entry]) {
	base, rest := doublestar.SplitPattern(pattern)
	return base, func(yield func(dataset.Entry) bool) { descend(base, strings.TrimSuffix(rest, "/"), yield) }
}

// descend lists only the folders that can hold a match.
func descend(path, pattern string, yield func(dataset.Entry) bool) bool {
	first, rest, _ := strings.Cut(pattern, "/")
	if first == "" || first == "**" {
		return walkMatching(path, pattern, yield)
	}
	children, err := os.ReadDir(path)
	if info, statErr := os.Stat(path); err != nil && statErr == nil && info.IsDir() && !yield(dataset.Entry{Path: path, Err: err}) {
		return false
	}
	for _, child := range children {
		hidden := strings.HasPrefix(child.Name(), ".") && !strings.HasPrefix(first, ".")
		if !hidden && doublestar.MatchUnvalidated(first, child.Name()) {
			if !descend(strings.TrimPrefix(strings.TrimSuffix(path, "/")+"/"+child.Name(), "./"), rest, yield) {
				return false
			}
		}
	}
	return true
}

func walkMatching(root, pattern string, yield func(dataset.Entry) bool) bool {
	for found := range dataset.Walk(root) {
		below, _ := filepath.Rel(root, found.Path) // the one starts with the other
		mayHideMatches := found.Err != nil && !errors.Is(found.Err, fs.ErrNotExist)
		matches := pattern == "" || doublestar.MatchUnvalidated(pattern, below) || doublestar.MatchUnvalidated(pattern+"/**", below)
		if (matches || mayHideMatches) && !yield(found) {
			return false
		}
	}
	return true
}
