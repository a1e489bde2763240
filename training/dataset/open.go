package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/currimae/currimae/models/bundle"
)

// Part names the images of a data set that OpenPart returns.
type Part string

// The parts of a data set.
const (
	Test       Part = "test"
	Validation Part = "val"
	// All is every labelled image, whatever its split.
	All Part = "all"
	// train is the part to learn from. Data without splits has only this.
	train Part = "train"
)

var splits = []Part{train, Validation, Test}

// ErrNoPart says that a data set has no such split of its own. Its All part holds the images that a run held out.
var ErrNoPart = errors.New("no such split")

// OpenSplit reads the labelled data at path for training. Unless the data has a validation split of its own,
// share of its patients are held out. An empty task is taken from the data's layout. The data's own test split is
// only checked. Every warning is in the training set's.
func OpenSplit(ctx context.Context, path string, task bundle.Task, share float64) (split Split, err error) {
	data, err := locate(path)
	if err != nil {
		return Split{}, err
	}
	set, own, warnings, err := data.forTraining(ctx, task)
	if err != nil {
		return Split{}, err
	}
	var test Set
	var ownTest []string
	if data.testShare > 0 {
		if set, test, err = holdOut(set, data.testShare); err != nil {
			return Split{}, err
		}
	}
	if data.has(Test) {
		files, flaws := data.guardTest(ctx, &set, &own)
		ownTest, warnings = files, append(warnings, flaws...)
		if len(set.Samples) == 0 || data.has(Validation) && len(own.Samples) == 0 {
			return Split{}, fmt.Errorf("%s: every training image, or every validation image, is also in the test split", data.root)
		}
	}
	if data.has(Validation) {
		warnings = append(warnings, sharedPatients(set, own, "patients of the validation split, whose training images are left out")...)
		split, err = separate(set, own)
	} else {
		split.Train, split.Validation, err = holdOut(set, share)
	}
	split.Test, split.OwnTest, split.Train.Warnings = test, ownTest, warnings
	return split, err
}

// forTraining reads the training split, and the validation split if there is one, with their patients.
func (s source) forTraining(ctx context.Context, task bundle.Task) (set, own Set, warnings []string, err error) {
	fail := func(err error) (Set, Set, []string, error) { return Set{}, Set{}, nil, err }
	if !s.has(train) {
		return fail(fmt.Errorf("%s holds splits, but none named train", s.root))
	}
	found := findings{}
	if set, err = s.read(train, found); err == nil && s.has(Validation) {
		own, err = s.read(Validation, found)
	}
	if err != nil {
		return fail(err)
	}
	if warnings, err = found.verdict(unknownLabel, conflict, missingImage); err != nil {
		return fail(fmt.Errorf("%s: %w", s.root, err))
	}
	if set.Task == bundle.MultiClass && len(set.Classes) < 2 {
		return fail(fmt.Errorf("%s needs images of at least two classes; to use a label file, name the file itself", set.Source))
	}
	if set, err = set.As(cmp.Or(task, set.Task), set.Classes); err == nil && s.has(Validation) {
		own, err = own.As(set.Task, set.Classes)
	}
	if err != nil {
		return fail(err)
	}
	return set, own, warnings, findPatients(ctx, s.root, set, own)
}

// OpenPart reads one part of the labelled data at path, with its patients. A label file or a folder of class
// folders that has no splits is itself every part. Missing images stay in the set, with a warning.
func OpenPart(ctx context.Context, path string, part Part) (Set, error) {
	if !slices.Contains([]Part{Test, Validation, All}, part) {
		return Set{}, fmt.Errorf("the split must be %s, %s or %s, not %q", Test, Validation, All, part)
	}
	data, err := locate(path)
	if err != nil {
		return Set{}, err
	}
	parts := []Part{part}
	if part == All || data.bare {
		parts = slices.DeleteFunc(slices.Clone(splits), func(part Part) bool { return !data.has(part) })
	} else if !data.has(part) {
		return Set{}, fmt.Errorf("%s: %w: %s", path, ErrNoPart, part)
	}
	found := findings{}
	set, err := data.readTogether(parts, found)
	if err != nil {
		return Set{}, err
	}
	if set.Warnings, err = found.verdict(unknownLabel, conflict); err != nil {
		return Set{}, fmt.Errorf("%s: %w", data.root, err)
	}
	if err := findPatients(ctx, data.root, set); err != nil {
		return Set{}, err
	}
	if part == Test && !data.bare {
		set.Warnings = append(set.Warnings, data.seenInTraining(set)...)
	}
	return set, nil
}
