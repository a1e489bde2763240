package metrics

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAClassWithoutPositivesIsLeftOut(t *testing.T) {
	labels := [][]bool{{true, false}, {false, false}, {true, false}, {false, false}}
	summary := Rank([]float32{0.9, 0, 0.5, 0, 0.5, 0, 0.1, 0}, labels)
	require.True(t, math.IsNaN(summary.Classes[1].AUC))
	for _, got := range []Ranking{summary.Classes[0], summary.Weighted, summary.Macro} {
		require.InDelta(t, 3.5/4, got.AUC, 1e-12)
		require.InDelta(t, (1+2.0/3)/2, got.AUPRC, 1e-12)
	}
	require.True(t, Rankable(labels))
	require.False(t, Rankable([][]bool{labels[0], labels[2]}))
}

func TestGreedyTakesTheBestWeightedAUPRCAndTheEarlierOfEquals(t *testing.T) {
	var models []Summary
	for i, auprc := range []float64{0.7, 0.8, 0.8, 0.9} {
		misleading := 1 - float64(i)/10
		models = append(models, Summary{Weighted: Ranking{misleading, auprc}, Macro: Ranking{misleading, misleading}})
	}
	require.Equal(t, []int{1, 3}, Greedy(models, 2))
	require.Equal(t, []int{1, 2, 3}, Greedy(models, 3))
}
