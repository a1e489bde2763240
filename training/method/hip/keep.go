package hip

import (
	"math"

	"github.com/currimae/currimae/training/metrics"
)

// window is the number of consecutive epochs whose AUROC is averaged.
const window = 5

// lostAUROC is the cost of an epoch.
func lostAUROC(logits []float32, labels [][]bool) float64 {
	return 1 - metrics.Rank(logits, labels).Macro.AUC
}

// keptEpoch finds the window with the lowest mean cost, and returns the index of its epoch that is closest to that
// mean. A typical epoch of a good stretch is kept, not a lucky one. The earliest wins ties.
func keptEpoch(costs []float64) int {
	const tie = 1e-12 // sums in another order round differently
	length := min(window, len(costs))
	first, best := 0, math.Inf(1)
	for start := 0; start+length <= len(costs); start++ {
		var mean float64
		for _, cost := range costs[start:][:length] {
			mean += cost / float64(length)
		}
		if mean < best-tie {
			first, best = start, mean
		}
	}
	kept := first
	for epoch := first; epoch < first+length; epoch++ {
		if math.Abs(costs[epoch]-best) < math.Abs(costs[kept]-best)-tie {
			kept = epoch
		}
	}
	return kept
}
