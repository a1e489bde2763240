package metrics

import (
	"cmp"
	"slices"
)

// Greedy returns the places of the size models with the highest weighted AUPRC, in their given order.
// The earlier model wins a tie.
func Greedy(models []Summary, size int) []int {
	places := make([]int, len(models))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int {
		return cmp.Compare(models[b].Weighted.AUPRC, models[a].Weighted.AUPRC)
	})
	return slices.Sorted(slices.Values(places[:size]))
}
