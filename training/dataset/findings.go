package dataset

import (
	"errors"
	"fmt"
	"strings"
)

// flaw is a kind of fault in a data set, in the words that report it.
type flaw string

const (
	unknownLabel  flaw = "unknown labels"
	conflict      flaw = "images listed twice with different labels or patients"
	missingImage  flaw = "missing images"
	repeatedImage flaw = "images listed twice, and taken once"
	emptyClass    flaw = "class folders with no images"
	noLandmarks   flaw = "images with no landmarks, which are left out"
	noGrades      flaw = "images without a grade from 0 to 4 for both hips, which are left out"
	noSplit       flaw = "images whose patient is in no split, which are left out"
)

// namedFaults is how many faults of one kind are named. All are counted.
const namedFaults = 5

// tally counts faults, and keeps the first few.
type tally struct {
	count int
	first []string
}

func (t *tally) add(fault string) {
	if t.count++; t.count <= namedFaults {
		t.first = append(t.first, fault)
	}
}

func (t tally) names(separator string) string {
	text := strings.Join(t.first, separator)
	if t.count > len(t.first) {
		text += fmt.Sprintf(" and %d more", t.count-len(t.first))
	}
	return text
}

func (t tally) report(what string) string {
	return fmt.Sprintf("%s (%d): %s", what, t.count, t.names(", "))
}

// findings gathers the faults of a data set, so that one message tells them all.
type findings map[flaw]tally

func (f findings) add(kind flaw, format string, args ...any) {
	faults := f[kind]
	faults.add(fmt.Sprintf(format, args...))
	f[kind] = faults
}

// reports has a line for each of the kinds that was found.
func (f findings) reports(kinds ...flaw) (lines []string) {
	for _, kind := range kinds {
		if faults, found := f[kind]; found {
			lines = append(lines, faults.report(string(kind)))
		}
	}
	return lines
}

var everyFlaw = []flaw{unknownLabel, conflict, missingImage, repeatedImage, emptyClass, noLandmarks, noGrades, noSplit}

// verdict tells every fault: in one error if any is of a fatal kind, and else as warnings.
func (f findings) verdict(fatal ...flaw) (warnings []string, err error) {
	if len(f.reports(fatal...)) > 0 {
		return nil, errors.New(strings.Join(f.reports(everyFlaw...), "; "))
	}
	return f.reports(everyFlaw...), nil
}
