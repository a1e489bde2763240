package dataset

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// Published sets have patients in both their training and test splits, so that stops nothing.
const inTestToo = "patients in both the %s and the test split, which flatters the test figures"

// guardTest takes the test split's images out of the training and validation sets, and warns of what else is wrong
// with it. That is for eval to refuse, but is better known before training than after. It returns the split's files.
func (s source) guardTest(ctx context.Context, training, validation *Set) (files, warnings []string) {
	found := findings{}
	test, err := s.read(Test, found)
	listed, _ := s.places[Test].images() // also those whose labels are at fault, which may be mended later
	files = slices.Compact(slices.Sorted(slices.Values(append(listed, test.Paths()...))))
	files = slices.DeleteFunc(files, func(path string) bool { return !isFile(path) })
	if err == nil {
		err = findPatients(ctx, s.root, test)
	}
	if err != nil {
		return files, []string{"the test split could not be compared with the others: " + err.Error()}
	}
	for _, report := range found.reports(everyFlaw...) {
		warnings = append(warnings, "in the test split, "+report)
	}
	for i, set := range []*Set{training, validation} {
		if dropped := set.drop(test.Paths()); dropped.count > 0 {
			warnings = append(warnings, dropped.report(fmt.Sprintf("test images that are left out of the %s split", splits[i])))
		}
		warnings = append(warnings, sharedPatients(*set, test, fmt.Sprintf(inTestToo, splits[i]))...)
	}
	return files, warnings
}

// seenInTraining warns of test patients whom label files or paths also place in another split.
// It opens none of those splits' images.
func (s source) seenInTraining(test Set) (warnings []string) {
	for _, part := range []Part{train, Validation} {
		if !s.has(part) {
			continue
		}
		// A split that cannot be read does not stand in the way of testing.
		if set, err := s.read(part, findings{}); err == nil {
			namePatients(s.root, set)
			warnings = append(warnings, sharedPatients(set, test, fmt.Sprintf(inTestToo, part))...)
		}
	}
	return warnings
}

// sharedPatients reports the patients that two sets have in common, if there are any.
func sharedPatients(a, b Set, what string) []string {
	inB, shared := map[string]bool{}, map[string]bool{}
	for _, sample := range b.Samples {
		inB[sample.Patient] = sample.Patient != ""
	}
	for _, sample := range a.Samples {
		if inB[sample.Patient] {
			shared[sample.Patient] = true
		}
	}
	var patients tally
	for _, patient := range slices.Sorted(maps.Keys(shared)) {
		patients.add(patient)
	}
	if patients.count == 0 {
		return nil
	}
	return []string{patients.report(what)}
}

// drop removes the samples of paths.
func (s *Set) drop(paths []string) (dropped tally) {
	unwanted := make(map[string]bool, len(paths))
	for _, path := range paths {
		unwanted[path] = true
	}
	s.Samples = slices.DeleteFunc(s.Samples, func(sample Sample) bool {
		if unwanted[sample.Path] {
			dropped.add(sample.Path)
		}
		return unwanted[sample.Path]
	})
	return dropped
}

// separate drops from training the images and patients that validation holds, who would flatter its figures.
func separate(training, held Set) (Split, error) {
	taken := map[string]bool{}
	for _, sample := range held.Samples {
		taken[sample.group()] = true
	}
	listed := len(training.Samples)
	training.drop(held.Paths())
	training.Samples = slices.DeleteFunc(training.Samples, func(sample Sample) bool { return taken[sample.group()] })
	if len(training.Samples) == 0 {
		return Split{}, fmt.Errorf("every patient of %s is also in %s", training.Source, held.Source)
	}
	return Split{Train: training, Validation: held, OwnValidation: true, Overlap: listed - len(training.Samples)}, nil
}
