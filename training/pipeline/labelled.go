package pipeline

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/training/cache"
	"github.com/currimae/currimae/training/dataset"
)

// part is a set of labelled images on its way through the cache.
type part struct {
	*dataset.Set
	group *cache.Group
	// files has one for each sample.
	files []cache.File
}

// parts are those of a split.
type parts struct{ train, validation, test *part }

// heldOut is the files that nothing may learn from, under whatever name.
type heldOut struct{ validation, test []cache.File }

// among counts the digests that are of held-out files. One that is in both splits counts as a test image's.
func (h heldOut) among(digests []string) (validation, test int) {
	notTest := without(slices.Clone(digests), h.test)
	return len(notTest) - len(without(notTest, h.validation)), len(digests) - len(notTest)
}

// partsOf asks for the digests of a split's files, and for no view yet.
func partsOf(split *dataset.Split, input dicomio.Preprocess) parts {
	of := func(name string, set *dataset.Set) *part {
		return &part{Set: set, group: &cache.Group{Name: name, Paths: set.Paths(), Landmarks: input.NeedsLandmarks()}}
	}
	return parts{of("training", &split.Train), of("validation", &split.Validation), of("test", &split.Test)}
}

func (p parts) groups() []*cache.Group {
	return []*cache.Group{p.train.group, p.validation.group, p.test.group}
}

// settle takes what the cache found, and drops the unreadable samples from the split. It returns the fingerprints
// of the classes, labels and files as they were listed, and of the places of those that it dropped.
func (p parts) settle(found map[*cache.Group][]cache.File) (listed, skips string) {
	digest := sha256.New()
	var skipped [2][]int
	for i, part := range []*part{p.train, p.validation} {
		fmt.Fprintf(digest, "%s %q %s %v\n", part.Task, part.Classes, dataset.Fingerprint(keysOf(found[part.group])), part.Labels())
		skipped[i] = part.keep(found[part.group])
	}
	p.test.keep(found[p.test.group])
	return fmt.Sprintf("%x", digest.Sum(nil)), dataset.Fingerprint([]string{fmt.Sprint(skipped)})
}

// warnOfCopies finds what a split by patient and path cannot: one file under two names.
func (p parts) warnOfCopies() {
	for _, held := range []*part{p.validation, p.test} {
		if copies := len(held.files) - len(without(digestsOf(held.files), p.train.files)); copies > 0 {
			slog.Warn("held-out images are copies of training images, which flatters their figures", "split", held.group.Name, "images", copies)
		}
	}
}

// keep leaves the readable samples, and returns where the others were.
func (p *part) keep(files []cache.File) (skipped []int) {
	var kept []dataset.Sample
	for i, file := range files {
		if file.Skipped {
			skipped = append(skipped, i)
		} else {
			kept, p.files = append(kept, p.Samples[i]), append(p.files, file)
		}
	}
	p.Samples = kept
	return skipped
}

func (p *part) open(store *cache.Cache) (*cache.Set, error) {
	return store.Open(p.group.Views[0], keysOf(p.files), p.Labels())
}

func keysOf(files []cache.File) []string {
	keys := make([]string, len(files))
	for i, file := range files {
		keys[i] = file.Key()
	}
	return keys
}

func digestsOf(files []cache.File) []string {
	digests := make([]string, len(files))
	for i, file := range files {
		digests[i] = file.Digest
	}
	return digests
}
