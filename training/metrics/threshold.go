package metrics

import (
	"cmp"
	"slices"
)

// Youden returns the highest threshold at which sensitivity plus specificity is greatest.
// There is none if the curve is not defined, or if no threshold is better than chance.
func (c Curve) Youden() (threshold float32, found bool) {
	if !c.Defined() {
		return 0, false
	}
	// The index times positives and negatives is whole, so ties are exact.
	index := func(step Step) int {
		return int(step.TruePositives)*c.Negatives() - int(step.FalsePositives)*c.Positives()
	}
	best := slices.MaxFunc(c.Steps, func(a, b Step) int { return cmp.Compare(index(a), index(b)) })
	return best.Score, index(best) > 0
}

// Reaching returns the highest threshold that gives a sensitivity, from 0 to 1. There is none if the curve is
// not defined.
func (c Curve) Reaching(sensitivity float64) (threshold float32, found bool) {
	if !c.Defined() {
		return 0, false
	}
	first := slices.IndexFunc(c.Steps, func(step Step) bool {
		return float64(step.TruePositives)/float64(c.Positives()) >= sensitivity
	})
	return c.Steps[first].Score, true
}
