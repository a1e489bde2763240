package results

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// What both objects say.
const (
	researchNotice  = "RESEARCH USE ONLY. NOT FOR DIAGNOSIS."
	deviceNotice    = "Made by research software that is not a medical device. No person has reviewed it."
	scoreNotice     = "Scores are a model's outputs from 0 to 1, not probabilities of disease. A low score does not rule out disease."
	notScoredNotice = "The model gave no result. This says nothing about the presence or absence of disease."
)

// decimal is the shortest text that reads back as the same float32. It has at most 15 characters, and so fits a DS.
func decimal(value float32) string { return strconv.FormatFloat(float64(value), 'g', -1, 32) }

// volumeRule says how Combine worked.
func (r *result) volumeRule() string {
	rule := fmt.Sprintf("%d of %d frames were scored, each alone. Each score is the highest of its class over those frames", len(r.Frames), r.frameCount)
	if slices.ContainsFunc(r.scores, func(s Score) bool { return s.Normal }) {
		rule += ", but for a normal class it is the lowest, since one normal frame does not make a volume normal."
	} else {
		rule += ". If a class stands for normal, its score describes one frame and not the volume."
	}
	if r.Softmax {
		rule += " The scores add up to 1 within a frame, but not here, as they may come from different frames."
	}
	return rule + " The more frames, the more likely an extreme score by chance."
}

// version names the bundle exactly.
func (m Model) version() string {
	return strings.TrimSpace(m.BundleVersion + " (bundle " + cmp.Or(m.BundleHash, "unknown") + ")")
}

// parameters lists the settings behind a class's score.
func (r *result) parameters(class string) string {
	parts := []string{"no threshold set"}
	if threshold, set := r.Thresholds[class]; set {
		parts[0] = "threshold " + decimal(threshold)
	}
	if r.Model.Precision != "" {
		parts = append(parts, "precision "+r.Model.Precision)
	}
	if len(r.Model.Members) > 0 {
		parts = append(parts, "mean of "+strings.Join(r.Model.Members, ", "))
	}
	return strings.Join(parts, "; ")
}

// shownFrame returns the frame of the capture.
func (r *result) shownFrame() Frame {
	index := r.ShownFrame()
	return r.Frames[slices.IndexFunc(r.Frames, func(f Frame) bool { return f.Index == index })]
}
