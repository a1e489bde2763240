// Package metrics measures scores against labels.
package metrics

import (
	"cmp"
	"math"
	"slices"
)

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
	var summary Summary
	var totalPositives, defined float64
	classes := len(labels[0])
	for class := range classes {
		column, positives := make([]scored, len(labels)), 0.0
		for i, row := range labels {
			column[i] = scored{scores[i*classes+class], row[class]}
			if row[class] {
				positives++
			}
		}
		ranking := rankClass(column, positives)
		summary.Classes = append(summary.Classes, ranking)
		if !math.IsNaN(ranking.AUC) {
			summary.Weighted.add(ranking, positives)
			summary.Macro.add(ranking, 1)
			totalPositives += positives
			defined++
		}
	}
	summary.Weighted, summary.Macro = summary.Weighted.over(totalPositives), summary.Macro.over(defined)
	return summary
}

type scored struct {
	score    float32
	positive bool
}

func rankClass(column []scored, positives float64) Ranking {
	negatives := float64(len(column)) - positives
	if positives == 0 || negatives == 0 {
		return Ranking{math.NaN(), math.NaN()}
	}
	slices.SortFunc(column, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	var ranking Ranking
	var found, missed, foundBefore, missedBefore float64
	for i, item := range column {
		if item.positive {
			found++
		} else {
			missed++
		}
		if i+1 == len(column) || column[i+1].score != item.score {
			ranking.AUC += (missed - missedBefore) * (found + foundBefore) / 2 / (positives * negatives)
			ranking.AUPRC += (found - foundBefore) / positives * found / (found + missed)
			foundBefore, missedBefore = found, missed
		}
	}
	return ranking
}

func (r *Ranking) add(other Ranking, weight float64) {
	r.AUC += weight * other.AUC
	r.AUPRC += weight * other.AUPRC
}

func (r Ranking) over(total float64) Ranking { return Ranking{r.AUC / total, r.AUPRC / total} }

// Rankable reports whether some class has both positives and negatives, so that the means of Rank exist.
func Rankable(labels [][]bool) bool {
	return slices.ContainsFunc(labels, func(row []bool) bool { return !slices.Equal(row, labels[0]) })
}
