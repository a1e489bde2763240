package evaluate

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// matcher finds the image that a row's path names, although the rows may have been written in another folder or
// on another machine. Where both files are here, their content decides: train/1.png is not test/1.png.
type matcher struct {
	ctx  context.Context
	root string
	here string
	// byEnd holds every end of every image's path, and nil for an end that several share.
	byEnd map[string]*image
	known map[string]*image
	// unproven holds the images that were matched with no file to compare.
	unproven map[*image]bool
}

func newMatcher(ctx context.Context, root string, images []*image) *matcher {
	m := &matcher{ctx: ctx, root: root, byEnd: map[string]*image{}, known: map[string]*image{}, unproven: map[*image]bool{}}
	m.here, _ = os.Getwd() // without it, paths match by their ends
	for _, image := range images {
		for end := range ends(image.Path) {
			if _, shared := m.byEnd[end]; shared {
				m.byEnd[end] = nil
			} else {
				m.byEnd[end] = image
			}
		}
	}
	return m
}

// ends yields a path, and then what remains as each folder is taken off its start.
func ends(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := true; more && yield(path); {
			_, path, more = strings.Cut(path, "/")
		}
	}
}

func (m *matcher) guessed() int { return len(m.unproven) }

func (m *matcher) find(path string) *image {
	found, asked := m.known[path]
	if !asked {
		found = m.search(filepath.Clean(path))
		m.known[path] = found
	}
	return found
}

func (m *matcher) search(path string) *image {
	if exact := m.byEnd[filepath.Join(m.here, path)]; exact != nil && !filepath.IsAbs(path) {
		return exact
	}
	for end := range ends(path) {
		candidate, listed := m.byEnd[end]
		if !listed {
			continue
		}
		if candidate == nil || candidate.Path == path {
			return candidate
		}
		if named, err := os.Stat(path); err == nil {
			own, err := os.Stat(candidate.Path)
			if err == nil && (os.SameFile(named, own) || m.sameContent(path, candidate.Path)) {
				return candidate
			} else if err == nil {
				return nil
			}
		}
		// All that the row says must fit, or all that the data set says.
		if end == strings.ReplaceAll(path, "../", "") || len(end) >= len(strings.TrimPrefix(candidate.Path, m.root+"/")) {
			m.unproven[candidate] = true
			return candidate
		}
		return nil
	}
	return nil
}

func (m *matcher) sameContent(a, b string) bool {
	digest := digestOf(m.ctx, a)
	return digest != "" && digest == digestOf(m.ctx, b)
}
