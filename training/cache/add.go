package cache

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/parallel"
)

// Group is some files, and the views of them that are needed. With no views, only their digests are.
type Group struct {
	// Name says in messages what the images are for.
	Name  string
	Paths []string
	Views []dataset.View
	// Landmarks makes the .pts file of each image a part of it. Views of hips need that.
	Landmarks bool
	// Optional lets any number of the files be unreadable.
	Optional bool
}

// File is what Add found at a path.
type File struct {
	// Digest is as dataset.Digests gives it, or empty for a file that could not be opened.
	Digest string
	// Landmarks is the digest of the .pts file, where a group asked for it.
	Landmarks string
	// Skipped marks a file that gives no picture.
	Skipped bool
}

// Key tells a file's pictures from all others.
func (f File) Key() string {
	if f.Landmarks == "" {
		return f.Digest
	}
	return digestOf([]byte(f.Digest + f.Landmarks))
}

func digestOf(data []byte) string {
	digest := sha256.Sum256(data)
	return string(digest[:])
}

// job is one path, however many groups have it.
type job struct {
	File
	path   string
	groups []*Group
	cached bool
}

// readLandmarks returns the .pts file of the job's image and notes its digest, if a group asks for it.
func (j *job) readLandmarks() ([]byte, error) {
	if !slices.ContainsFunc(j.groups, func(g *Group) bool { return g.Landmarks }) {
		return nil, nil
	}
	pts, err := landmarks.ReadFor(j.path)
	j.Landmarks = digestOf(pts)
	return pts, err
}

// Add makes sure that the cache holds a sound copy of every picture that the groups need, and describes their
// files. It reads a file once, or not at all if it is unchanged and cached. It names and skips unreadable files,
// and fails if those are more than one in a hundred of a group, rounded up.
func (c *Cache) Add(ctx context.Context, groups ...*Group) (map[*Group][]File, error) {
	var jobs []*job
	byPath := map[string]*job{}
	for _, group := range groups {
		for _, path := range group.Paths {
			if byPath[path] == nil {
				byPath[path] = &job{path: path}
				jobs = append(jobs, byPath[path])
			}
			if j := byPath[path]; !slices.Contains(j.groups, group) {
				j.groups = append(j.groups, group)
			}
		}
	}
	if err := c.complete(ctx, groups, jobs); err != nil {
		return nil, err
	}
	files := map[*Group][]File{}
	for _, group := range groups {
		for _, path := range group.Paths {
			files[group] = append(files[group], byPath[path].File)
		}
	}
	return files, nil
}

func (c *Cache) complete(ctx context.Context, groups []*Group, jobs []*job) error {
	before, err := c.openShelf(groups)
	if err != nil {
		return err
	}
	jobs, err = before.lacking(ctx, jobs)
	before.close()
	if err != nil || len(jobs) == 0 {
		return err
	}
	lock, err := c.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	// Whoever had the lock may have decoded the same images.
	now, err := c.openShelf(groups)
	if err != nil {
		return err
	}
	defer now.close()
	if jobs, err = now.lacking(ctx, jobs); err != nil || len(jobs) == 0 {
		return err
	}
	return c.fill(ctx, now, jobs)
}

// shelf is the ledger and some packs, as they were when it was opened.
type shelf struct {
	ledger *table
	packs  map[string]*pack
}

func (c *Cache) openShelf(groups []*Group) (shelf, error) {
	ledger, err := c.openTable(ledgerName, ledgerRowSize)
	if err != nil {
		return shelf{}, err
	}
	s := shelf{ledger: ledger, packs: map[string]*pack{}}
	for _, group := range groups {
		for _, view := range group.Views {
			if s.packs[view.Name] != nil {
				continue
			}
			opened, err := c.openPack(view)
			if err != nil {
				s.close()
				return shelf{}, err
			}
			s.packs[view.Name] = opened
		}
	}
	return s, nil
}

func (s shelf) close() {
	s.ledger.file.Close()
	for _, p := range s.packs {
		p.close()
	}
}

// lacking returns the jobs whose files have to be read.
func (s shelf) lacking(ctx context.Context, jobs []*job) ([]*job, error) {
	err := parallel.Each(ctx, len(jobs), func(_ context.Context, i int) error {
		j := jobs[i]
		// What is wrong with a file is reported when it is read.
		if file, err := describe(j.path); err == nil {
			j.Digest = file.digestIn(s.ledger)
			_, err = j.readLandmarks()
			j.cached = err == nil && j.Digest != "" && len(s.packsWithout(j)) == 0
		}
		return nil
	})
	return slices.DeleteFunc(jobs, func(j *job) bool { return j.cached }), err
}

// packsWithout lists the packs that should hold a picture of the job's file, and do not.
func (s shelf) packsWithout(j *job) (packs []*pack) {
	for _, group := range j.groups {
		for _, view := range group.Views {
			if p := s.packs[view.Name]; !slices.Contains(packs, p) && !p.holds(j.Key()) {
				packs = append(packs, p)
			}
		}
	}
	return packs
}
