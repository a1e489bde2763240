package metrics

import (
	"cmp"
	"math"
	"slices"
)

// Curve is the images in the order of one class's scores: its ROC and precision-recall curves.
type Curve struct {
	// Steps has an entry for each score that some positive image has, from the highest down.
	Steps []Step
	// positives and negatives number the images, from the highest score down.
	positives, negatives []int32
}

// Step counts the images that reach a score.
type Step struct {
	Score                         float32
	TruePositives, FalsePositives int32
	// Above counts the false positives that pass the score, without those tied at it.
	Above int32
}

// NewCurve sorts scores, a row of classes for each image, by one class.
func NewCurve(scores []float32, labels [][]bool, class int) Curve {
	type scored struct {
		score float32
		image int32
	}
	column := make([]scored, len(labels))
	for image, row := range labels {
		column[image] = scored{scores[image*len(row)+class], int32(image)}
	}
	slices.SortFunc(column, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	var c Curve
	var before Step
	for place, item := range column {
		if labels[item.image][class] {
			c.positives = append(c.positives, item.image)
		} else {
			c.negatives = append(c.negatives, item.image)
		}
		if place+1 == len(column) || column[place+1].score != item.score {
			step := Step{item.score, int32(len(c.positives)), int32(len(c.negatives)), before.FalsePositives}
			if step.TruePositives > before.TruePositives {
				c.Steps = append(c.Steps, step)
			}
			before = step
		}
	}
	return c
}

// Positives counts the images that have the class.
func (c Curve) Positives() int { return len(c.positives) }

// Negatives counts the images that do not have the class.
func (c Curve) Negatives() int { return len(c.negatives) }

// Defined reports whether there are both, without which nothing can be ranked.
func (c Curve) Defined() bool { return c.Positives() > 0 && c.Negatives() > 0 }

// sweep measures the curve under each lane's weighting, and counts the positives and negatives there.
func (c Curve) sweep(w weighting) (rankings [lanes]Ranking, positives, negatives [lanes]uint32) {
	var found, alarms weights
	var before Step
	var sums [lanes / 2]pairSums
	for _, step := range c.Steps {
		above := alarms.plus(w.sum(c.negatives[before.FalsePositives:step.Above]))
		alarms = above.plus(w.sum(c.negatives[step.Above:step.FalsePositives]))
		gained := w.sum(c.positives[before.TruePositives:step.TruePositives])
		found, before = found.plus(gained), step
		sums[0].add(gained.a, found.a, above.a, alarms.a)
		sums[1].add(gained.b, found.b, above.b, alarms.b)
		sums[2].add(gained.c, found.c, above.c, alarms.c)
		sums[3].add(gained.d, found.d, above.d, alarms.d)
	}
	positives, negatives = found.unpack(), alarms.plus(w.sum(c.negatives[before.FalsePositives:])).unpack()
	for lane := range lanes {
		sums := sums[lane/2][lane%2]
		p, n := float64(positives[lane]), float64(negatives[lane])
		rankings[lane] = Ranking{1 - float64(sums.wrongHalfPairs)/(2*p*n), sums.precisions / p}
		if p == 0 || n == 0 {
			rankings[lane] = Ranking{math.NaN(), math.NaN()}
		}
	}
	return rankings, positives, negatives
}

// pairSums holds the running sums of the two lanes of a word.
type pairSums [2]struct {
	// wrongHalfPairs counts a negative above a positive twice, and one tied with it once.
	wrongHalfPairs uint64
	precisions     float64
}

func (s *pairSums) add(gained, found, above, alarms uint64) {
	const low = 1<<32 - 1
	wrong, called := above+alarms, found+alarms
	s[0].wrongHalfPairs += gained & low * (wrong & low)
	s[1].wrongHalfPairs += gained >> 32 * (wrong >> 32)
	s[0].precisions += float64(int64(gained&low*(found&low))) / float64(max(int64(called&low), 1))
	s[1].precisions += float64(int64(gained>>32*(found>>32))) / float64(max(int64(called>>32), 1))
}
