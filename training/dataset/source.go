package dataset

import (
	"fmt"
	"path/filepath"
)

// source is a data set that has been found, and not yet read.
type source struct {
	// root is the folder below which a path may name a patient.
	root   string
	places map[Part]place
	// bare marks a label file or a folder that has no splits.
	bare bool
	// testShare is held out of a published data set that has no split.
	testShare float64
}

// place is where one part is: a label file, or a folder of class folders.
type place struct {
	path string
	// list, if set, names the rows of the label file that belong to the part.
	list string
	// hips marks the folder of a data set in the CHECK layout, and names the part of it.
	hips Part
}

func (s source) has(part Part) bool { return s.places[part].path != "" }

// read reads one part, and notes its faults.
func (s source) read(part Part, found findings) (Set, error) {
	at := s.places[part]
	if at.hips != "" {
		return at.readHips(found)
	}
	if isFolder(at.path) {
		return readClassFolders(at.path, found)
	}
	t, err := at.table(found)
	if err != nil {
		return Set{}, err
	}
	set, err := t.set(found)
	if err == nil && len(set.Samples) == 0 {
		err = fmt.Errorf("%s has no frontal views", at.path)
	}
	noteMissing(set.Paths(), found)
	return set, err
}

func (p place) table(found findings) (table, error) {
	t, err := readTable(p.path)
	if err == nil && p.list != "" {
		t.layout.name += ", " + filepath.Base(p.list)
		err = t.keepListed(p.list, found)
	}
	return t, err
}

func noteMissing(paths []string, found findings) {
	for _, path := range paths {
		if !isFile(path) {
			found.add(missingImage, "%s", path)
		}
	}
}

// readTogether joins parts under the classes of the first, each image once.
func (s source) readTogether(parts []Part, found findings) (Set, error) {
	all, err := s.read(parts[0], found)
	if err != nil {
		return Set{}, err
	}
	for _, part := range parts[1:] {
		set, err := s.read(part, found)
		if err == nil {
			set, err = set.As(all.Task, all.Classes)
		}
		if err != nil {
			return Set{}, err
		}
		set.drop(all.Paths())
		all.Source, all.Samples = s.root, append(all.Samples, set.Samples...)
	}
	return all, nil
}

// images lists the files of a place, and needs no labels.
func (p place) images() ([]string, error) {
	if p.hips != "" {
		return p.pelvises(findings{})
	}
	if isFolder(p.path) {
		return Images(p.path)
	}
	t, err := p.table(findings{})
	if err != nil {
		return nil, err
	}
	return t.layout.paths(t), nil
}
