package bundle

import (
	"fmt"
	"maps"
	"slices"
)

// DefaultThreshold applies to a class that has no stated threshold.
const DefaultThreshold = 0.5

// StatedThresholds are those that somebody set for the bundle or tuned for the model. The map is the caller's.
func (m Manifest) StatedThresholds(model Model) map[string]float32 {
	stated := map[string]float32{}
	maps.Copy(stated, m.Thresholds)
	// export lists the default for every class, and nobody has chosen that.
	maps.DeleteFunc(stated, func(_ string, threshold float32) bool { return threshold == DefaultThreshold })
	maps.Copy(stated, model.Thresholds)
	return stated
}

// HoldsThresholds reports whether dir is a bundle, even one with damaged files, in which some model has stated thresholds.
func HoldsThresholds(dir string) bool {
	m, _, err := readManifest(dir)
	return err == nil && slices.ContainsFunc(m.Models, func(model Model) bool { return len(m.StatedThresholds(model)) > 0 })
}

// ThresholdsOf gives, in class order, the score from which a model calls each class positive.
// It is nil for a multiclass task with no stated threshold, where the likeliest class is.
func (m Manifest) ThresholdsOf(model Model) []float32 {
	stated := m.StatedThresholds(model)
	if m.Task == MultiClass && len(stated) == 0 {
		return nil
	}
	thresholds := slices.Repeat([]float32{DefaultThreshold}, len(m.Classes))
	for index, class := range m.Classes {
		if threshold, found := stated[class]; found {
			thresholds[index] = threshold
		}
	}
	return thresholds
}

// Decide says which classes scores call present, under what ThresholdsOf gave.
func Decide(scores, thresholds []float32) []bool {
	present := make([]bool, len(scores))
	if thresholds == nil {
		present[slices.Index(scores, slices.Max(scores))] = true
	}
	for index, threshold := range thresholds {
		present[index] = scores[index] >= threshold
	}
	return present
}

// Positive names the classes that a model's scores call present.
func (m Manifest) Positive(model Model, scores []float32) []string {
	positive := []string{}
	for index, present := range Decide(scores, m.ThresholdsOf(model)) {
		if present {
			positive = append(positive, m.Classes[index])
		}
	}
	return positive
}

// CheckThresholds reports a threshold that is for no class of the bundle, or is no score.
func (m Manifest) CheckThresholds(thresholds map[string]float32) error {
	for class, threshold := range thresholds {
		if !slices.Contains(m.Classes, class) {
			return fmt.Errorf("there is a threshold for %q, which is not a class", class)
		}
		if !(threshold >= 0 && threshold <= 1) {
			return fmt.Errorf("the threshold of %q must be from 0 to 1, not %v", class, threshold)
		}
	}
	return nil
}
