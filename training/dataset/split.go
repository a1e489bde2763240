package dataset

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/currimae/currimae/models/bundle"
)

// Split is the images to learn from and those to validate on.
type Split struct {
	Train      Set `json:"train"`
	Validation Set `json:"validation"`
	// Test is held out for testing where a data set has no test split of its own (OCTDL). Else it is empty.
	Test Set `json:"test,omitzero"`
	// Overlap counts the training images left out because the data's own validation split has their patient.
	Overlap int `json:"overlap,omitempty"`
}

// OpenSplit reads the labelled data at path, and never its test split. Unless the data has a validation
// split of its own, share of its patients are held out. An empty task is taken from the data's layout.
func OpenSplit(ctx context.Context, path string, task bundle.Task, share float64) (Split, error) {
	places, err := locate(path)
	if err != nil {
		return Split{}, err
	}
	set, err := read(places[train])
	if err != nil {
		return Split{}, err
	}
	if set.Task == bundle.MultiClass && len(set.Classes) < 2 {
		return Split{}, fmt.Errorf("%s needs a folder for each of at least two classes; to use a label file, name the file itself", set.Source)
	}
	if set, err = set.As(cmp.Or(task, set.Task), set.Classes); err != nil {
		return Split{}, err
	}
	var own Set
	if places[validation] != "" {
		if own, err = read(places[validation]); err != nil {
			return Split{}, err
		}
		if own, err = own.As(set.Task, set.Classes); err != nil {
			return Split{}, err
		}
	}
	root := places[train]
	if len(places) > 1 || filepath.Ext(root) != "" {
		root = filepath.Dir(root)
	}
	if err := findPatients(ctx, root, set, own); err != nil {
		return Split{}, err
	}
	if places[validation] == "" {
		return holdOut(set, share)
	}
	return separate(set, own)
}

// separate drops from training the images and patients that validation holds, who would flatter its figures.
func separate(training, held Set) (Split, error) {
	taken := map[string]bool{}
	for _, sample := range held.Samples {
		taken[sample.group()], taken[Sample{Path: sample.Path}.group()] = true, true
	}
	listed := len(training.Samples)
	training.Samples = slices.DeleteFunc(training.Samples, func(sample Sample) bool {
		return taken[sample.group()] || taken[Sample{Path: sample.Path}.group()]
	})
	if len(training.Samples) == 0 {
		return Split{}, fmt.Errorf("every patient of %s is also in %s", training.Source, held.Source)
	}
	return Split{Train: training, Validation: held, Overlap: listed - len(training.Samples)}, nil
}

// group names the samples that must stay on one side of a split.
func (s Sample) group() string {
	if s.Patient != "" {
		return "patient " + s.Patient
	}
	return "file " + s.Path
}

// patient is a group of samples.
type patient struct {
	// lot orders patients at random, but alike on every machine, under every seed and in any row order.
	lot     [sha256.Size]byte
	samples []int
}

// holdOut takes share of the images from each stratum, in whole patients.
func holdOut(set Set, share float64) (Split, error) {
	held := make([]bool, len(set.Samples))
	for _, stratum := range strata(set) {
		total, taken := 0, 0
		for _, p := range stratum {
			total += len(p.samples)
		}
		// The last patient always stays for training, and validation gets at least one of the others.
		for i, p := range stratum[:len(stratum)-1] {
			lastChance := taken == 0 && i == len(stratum)-2
			if float64(taken)+float64(len(p.samples))/2 <= share*float64(total) || lastChance {
				taken += len(p.samples)
				for _, sample := range p.samples {
					held[sample] = true
				}
			}
		}
	}
	split := Split{Train: set, Validation: set}
	split.Train.Samples, split.Validation.Samples = nil, nil
	for i, sample := range set.Samples {
		side := &split.Train
		if held[i] {
			side = &split.Validation
		}
		side.Samples = append(side.Samples, sample)
	}
	if len(split.Validation.Samples) == 0 {
		return Split{}, fmt.Errorf("%s has too few patients to hold some out for validation", set.Source)
	}
	return split, nil
}

// strata sorts patients by the rarest label that they have, so that rare labels reach both sides.
func strata(set Set) map[int][]patient {
	positives, groups := make([]int, len(set.Classes)), map[string][]int{}
	for i, sample := range set.Samples {
		groups[sample.group()] = append(groups[sample.group()], i)
		for class, present := range sample.Labels {
			if present {
				positives[class]++
			}
		}
	}
	byLabel := map[int][]patient{}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		rarest := -1
		for class := range set.Classes {
			has := slices.ContainsFunc(groups[group], func(i int) bool { return set.Samples[i].Labels[class] })
			if has && (rarest < 0 || positives[class] < positives[rarest]) {
				rarest = class
			}
		}
		first := set.Samples[groups[group][0]]
		lot := sha256.Sum256([]byte(cmp.Or(first.Patient, filepath.Base(first.Path))))
		byLabel[rarest] = append(byLabel[rarest], patient{lot: lot, samples: groups[group]})
	}
	for _, stratum := range byLabel {
		slices.SortStableFunc(stratum, func(a, b patient) int { return bytes.Compare(a.lot[:], b.lot[:]) })
	}
	return byLabel
}
