package dataset

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Part names the images of a data set that OpenPart returns.
type Part string

// The parts of a data set.
const (
	Test       Part = "test"
	Validation Part = "val"
	// All is every labelled image, whatever its split.
	All Part = "all"
)

// ErrNoPart says that a data set has no such split of its own. Its All part holds the images that a run held out.
var ErrNoPart = errors.New("no such split")

// OpenPart reads one part of the labelled data at path, with its patients. A label file or a folder of class
// folders that has no splits is itself every part.
func OpenPart(ctx context.Context, path string, part Part) (Set, error) {
	places, err := locate(path)
	if err != nil {
		return Set{}, err
	}
	place := places[string(part)]
	if part == All || len(places) == 1 {
		place = places[train]
	}
	if place == "" {
		return Set{}, fmt.Errorf("%s: %w: %s", path, ErrNoPart, part)
	}
	set, err := read(place)
	if err != nil {
		return Set{}, err
	}
	return set, findPatients(ctx, filepath.Dir(place), set)
}

// IsList reports whether path is named like a label file or a plain list, and so unlike an image.
func IsList(path string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".txt", ".lst"}, strings.ToLower(filepath.Ext(path)))
}

// Listed returns the images that a label file or a plain list names, in its order. It needs no labels, and
// returns missing and repeated images like any other.
func Listed(path string) ([]string, error) {
	table, err := readTable(path)
	return table.paths, err
}
