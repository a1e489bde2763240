package dataset

import (
	"fmt"
	"path/filepath"
	"slices"
)

// layout is one way for a label file to give images and their labels.
type layout struct {
	name string
	// marks are the columns by which a published data set's file is known. The first names the image.
	marks []string
	// ragged lets rows be longer than the header.
	ragged bool
	// paths finds the image of each row.
	paths func(t table) []string
	// labels gives a sample for each row, without its path. It notes the cells that it cannot read.
	labels func(t table, found findings) (Set, error)
	// wanted, if set, drops the rows that are no part of the task.
	wanted func(t table, found findings) []row
}

func layoutOf(header []string) layout {
	for _, published := range []layout{pediCXR, chestXray14, cheXpert, octdl} {
		if !slices.ContainsFunc(published.marks, func(mark string) bool { return findColumn(header, mark) < 0 }) {
			return published
		}
	}
	return genericTable
}

// layoutName recognises a label file by its header. It is empty for anything else.
func layoutName(path string) string {
	if !isFile(path) || !IsList(path) {
		return ""
	}
	// A file that cannot be read is reported if it is needed.
	start, _ := readStart(path, headBytes)
	if header, _, _ := findHeader(asText(start)); header != nil {
		return layoutOf(header).name
	}
	return ""
}

// set reads the table's samples, each image once.
func (t table) set(found findings) (Set, error) {
	if t.layout.wanted != nil {
		t.rows = t.layout.wanted(t, found)
	}
	set, err := t.layout.labels(t, found)
	if err != nil {
		return Set{}, fmt.Errorf("%s: %w", t.file, err)
	}
	set.Source, set.Layout = t.file, t.layout.name
	firstRow := make(map[string]int, len(t.rows))
	samples := make([]Sample, 0, len(t.rows))
	for i, path := range t.layout.paths(t) {
		sample := set.Samples[i]
		sample.Path = path
		first, listed := firstRow[path]
		if !listed {
			firstRow[path], samples = i, append(samples, sample)
			continue
		}
		kind := conflict
		if twin := set.Samples[first]; twin.Patient == sample.Patient && slices.Equal(twin.Labels, sample.Labels) {
			kind = repeatedImage
		}
		found.add(kind, "%s on lines %d and %d of %s", t.image(t.rows[i]), t.rows[first].line, t.rows[i].line, filepath.Base(t.file))
	}
	set.Samples = samples
	return set, nil
}

// eachRow maps the table's rows.
func eachRow[T any](t table, read func(r row) T) []T {
	values := make([]T, len(t.rows))
	for i, r := range t.rows {
		values[i] = read(r)
	}
	return values
}
