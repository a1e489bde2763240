package hip

import "math"

// window is the number of consecutive epochs whose AUROC is averaged.
const window = 5

// keptEpoch finds the window with the highest mean AUROC, and returns the index of its epoch that is closest to that
// mean. A typical epoch of a good stretch is kept, not a lucky one. The earliest wins ties.
func keptEpoch(aurocs []float64) int {
	const tie = 1e-12 // sums in another order round differently
	length := min(window, len(aurocs))
	first, best := 0, math.Inf(-1)
	for start := 0; start+length <= len(aurocs); start++ {
		var mean float64
		for _, auroc := range aurocs[start:][:length] {
			mean += auroc / float64(length)
		}
		if mean > best+tie {
			first, best = start, mean
		}
	}
	kept := first
	for epoch := first; epoch < first+length; epoch++ {
		if math.Abs(aurocs[epoch]-best) < math.Abs(aurocs[kept]-best)-tie {
			kept = epoch
		}
	}
	return kept
}
