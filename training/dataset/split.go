package dataset

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

// Split is the images to learn from and those to validate on.
type Split struct {
	Train      Set `json:"train"`
	Validation Set `json:"validation"`
	// Test is held out for testing where a data set has no test split of its own (OCTDL). Else it is empty.
	Test Set `json:"test,omitzero"`
	// OwnTest is the files of the data set's own test split. Training needs only their digests, to know their copies.
	OwnTest []string `json:"-"`
	// OwnValidation says that the data came with its validation split.
	OwnValidation bool `json:"-"`
	// Overlap counts the training images left out because the data's own validation split has their patient.
	Overlap int `json:"overlap,omitempty"`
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
func holdOut(set Set, share float64) (kept, held Set, err error) {
	isHeld := make([]bool, len(set.Samples))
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
					isHeld[sample] = true
				}
			}
		}
	}
	kept, held = set, set
	kept.Samples, held.Samples = nil, nil
	for i, sample := range set.Samples {
		side := &kept
		if isHeld[i] {
			side = &held
		}
		side.Samples = append(side.Samples, sample)
	}
	if len(held.Samples) == 0 {
		return Set{}, Set{}, fmt.Errorf("%s has too few patients to hold some out", set.Source)
	}
	return kept, held, nil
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
