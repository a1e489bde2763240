package results

import (
	"cmp"
	"slices"
	"strings"
)

// Score is what the results say of one class.
type Score struct {
	Class string
	Value float32
	// Frame is the index of the first frame that gave the value.
	Frame int
	// Normal says that the class stands for the absence of disease.
	Normal bool
	// Finding says that the class has a threshold, and that the value reaches it.
	Finding bool
}

var (
	normalNames = []string{"normal", "nofinding", "nofindings", "healthy"}
	separators  = strings.NewReplacer(" ", "", "_", "", "-", "")
)

// isNormal knows a normal class by its name, or by the meaning of its code.
func (in Input) isNormal(class string) bool {
	return slices.ContainsFunc([]string{class, in.Codes[class].Meaning}, func(name string) bool {
		return slices.Contains(normalNames, separators.Replace(strings.ToLower(name)))
	})
}

// Combine returns each class's highest score over the frames. A normal class gets its lowest
// instead: nearly every diseased volume has some frame that looks normal.
func (in Input) Combine() []Score {
	if !in.scored() || len(in.Frames) == 0 {
		return nil
	}
	scores := make([]Score, len(in.Classes))
	for i, class := range in.Classes {
		s := Score{Class: class, Value: in.Frames[0].Scores[i], Frame: in.Frames[0].Index, Normal: in.isNormal(class)}
		for _, frame := range in.Frames[1:] {
			if value := frame.Scores[i]; (s.Normal && value < s.Value) || (!s.Normal && value > s.Value) {
				s.Value, s.Frame = value, frame.Index
			}
		}
		threshold, set := in.Thresholds[class]
		s.Finding = set && s.Value >= threshold
		scores[i] = s
	}
	return scores
}

// ShownFrame returns the index of the frame for the capture: the one that gave the highest finding
// or, with none, the highest score, leaving normal classes aside. Without scores it is 0.
func (in Input) ShownFrame() int {
	scores := ranked(in.Combine())
	if len(scores) == 0 {
		return 0
	}
	return scores[max(slices.IndexFunc(scores, func(s Score) bool { return !s.Normal }), 0)].Frame
}

// ranked returns the findings and then the other scores, each from the highest down.
func ranked(scores []Score) []Score {
	return slices.SortedStableFunc(slices.Values(scores), func(a, b Score) int {
		switch {
		case a.Finding == b.Finding:
			return cmp.Compare(b.Value, a.Value)
		case a.Finding:
			return -1
		}
		return 1
	})
}
