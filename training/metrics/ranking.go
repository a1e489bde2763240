// Package metrics measures scores against labels.
package metrics

import "slices"

// Ranking says how well scores order positives before negatives. NaN stands for undefined.
type Ranking struct {
	// AUC is the share of positive-negative pairs in the right order, a tie counting half.
	AUC float64
	// AUPRC is average precision over the distinct scores, with no interpolation.
	AUPRC float64
}

// Summary holds the Ranking of each class against the rest, and their means.
// The means leave out classes that have no positives or no negatives.
type Summary struct {
	Classes []Ranking
	// Weighted counts each class by its positives, and Macro counts all alike.
	Weighted, Macro Ranking
}

// Rank measures scores, a row of classes for each image, against the same rows of labels.
func Rank(scores []float32, labels [][]bool) Summary {
	table := newModel(Prediction{Scores: scores}, labels).measure(evenly(len(labels)))[0]
	ranking := func(figures Figures) Ranking { return Ranking{figures[AUC], figures[AUPRC]} }
	summary := Summary{Weighted: ranking(table.Weighted), Macro: ranking(table.Macro)}
	for _, figures := range table.Classes {
		summary.Classes = append(summary.Classes, ranking(figures))
	}
	return summary
}

// Rankable reports whether some class has both positives and negatives, so that the means of Rank exist.
func Rankable(labels [][]bool) bool {
	return slices.ContainsFunc(labels, func(row []bool) bool { return !slices.Equal(row, labels[0]) })
}
