package dataset

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Unlabeled lists the images at path that may be trained on, and says what it took. Of a data set, also of one
// deep in a folder, it takes no validation or test split, and only the views that its layout uses.
func Unlabeled(path string) (images []string, took string, err error) {
	if path, err = existing(path); err != nil {
		return nil, "", err
	}
	g := gatherer{found: findings{}}
	if isFile(path) {
		images, err = g.dataSet(labelFile(path))
	} else {
		images, err = g.folder(path)
	}
	if err != nil {
		return nil, "", err
	}
	if _, err := g.found.verdict(unknownLabel, missingImage); err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	if len(images) == 0 {
		return nil, "", fmt.Errorf("%s holds no images outside validation and test splits", path)
	}
	return images, g.took.names("; "), nil
}

// gatherer collects images to pretrain on.
type gatherer struct {
	took  tally
	found findings
	// seen are the folders of the data sets that were met, to which a link may lead back.
	seen []fs.FileInfo
}

// folder takes every image under dir, but treats the data sets and splits that it meets as such.
func (g *gatherer) folder(dir string) (images []string, err error) {
	enter := func(inner string) bool {
		if err != nil {
			return false
		}
		if match := splitName.FindStringSubmatch(strings.ToLower(filepath.Base(inner))); inner != dir && match != nil && Part(match[1]) != train {
			g.took.add("nothing of " + inner)
			return false
		}
		var data source
		if data, err = recognise(inner); err != nil || !data.has(train) {
			return err == nil
		}
		var taken []string
		taken, err = g.dataSet(data)
		images = append(images, taken...)
		return false
	}
	loose := 0
	walker{enter: enter, yield: func(entry Entry) bool {
		if entry.Err != nil {
			g.found.add(missingImage, "%v", entry.Err)
		} else if !entry.Companion {
			images, loose = append(images, entry.Path), loose+1
		}
		return err == nil
	}}.visit(dir, nil)
	if loose > 0 {
		g.took.add(fmt.Sprintf("%d images under %s", loose, dir))
	}
	return images, err
}

// dataSet takes the training part of a data set.
func (g *gatherer) dataSet(data source) (images []string, err error) {
	root, err := os.Stat(data.root)
	if err != nil || slices.ContainsFunc(g.seen, func(other fs.FileInfo) bool { return os.SameFile(root, other) }) {
		return nil, err
	}
	g.seen = append(g.seen, root)
	evaluated := map[string]bool{}
	for _, part := range []Part{Validation, Test} {
		if data.has(part) {
			// A split that cannot be read cannot be evaluated on either.
			held, _ := data.places[part].images()
			for _, path := range held {
				evaluated[path] = true
			}
		}
	}
	isEvaluated := func(path string) bool { return evaluated[path] }
	at := data.places[train].path
	if data.places[train].hips != "" {
		images, err = data.places[train].pelvises(g.found)
		g.took.add(fmt.Sprintf("%d images of %s (%s, training patients)", len(images), at, checkLayout))
		return images, err
	}
	if isFolder(at) {
		images, err = g.folder(at)
		return slices.DeleteFunc(images, isEvaluated), err
	}
	images, rule, err := data.trainingImages(g.found)
	images = slices.DeleteFunc(images, isEvaluated)
	noteMissing(images, g.found)
	g.took.add(fmt.Sprintf("%d images of %s (%s)", len(images), at, rule))
	return images, err
}

// trainingImages reads the training part's label file. It needs labels only where they decide the test split.
func (s source) trainingImages(found findings) (images []string, rule string, err error) {
	t, err := s.places[train].table(found)
	switch {
	case err != nil:
		return nil, "", err
	case s.testShare > 0:
		set, err := t.set(found)
		if err == nil {
			namePatients(s.root, set)
			set, _, err = holdOut(set, s.testShare)
		}
		return set.Paths(), t.layout.name + ", without the patients held out for testing", err
	case t.layout.wanted != nil:
		t.rows = t.layout.wanted(t, found)
		return t.layout.paths(t), t.layout.name + ", frontal views only", nil
	}
	return t.layout.paths(t), t.layout.name, nil
}
