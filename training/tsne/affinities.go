package tsne

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	searchSteps      = 100
	entropyTolerance = 1e-5
)

// affinities is the joint chance that two vectors pick each other as neighbours. Only the part below the diagonal
// is meant.
func affinities(vectors *mat.Dense, perplexity float64) *mat.Dense {
	n, _ := vectors.Dims()
	var p mat.Dense
	p.Mul(vectors, vectors.T())
	squares := make([]float64, n)
	for i := range squares {
		squares[i] = p.At(i, i)
	}
	distances := make([]float64, n)
	for i := range n {
		row := p.RawRowView(i)
		for j, product := range row {
			distances[j] = squares[i] + squares[j] - 2*product
		}
		distances[i] = math.Inf(1)
		floats.AddConst(-floats.Min(distances), distances) // or a lone vector's chances would all round to 0
		chances(row, distances, math.Log(perplexity))
	}
	for i := range n {
		for j := range i {
			p.Set(i, j, (p.At(i, j)+p.At(j, i))/float64(2*n))
		}
	}
	return &p
}

// chances fills row with the Gaussian over squared distances whose entropy is as given, by bisecting its precision.
func chances(row, distances []float64, entropy float64) {
	low, high, precision := 0.0, math.Inf(1), 1.0
	for range searchSteps {
		var total, spread float64
		for j, distance := range distances {
			if row[j] = math.Exp(-precision * distance); row[j] > 0 {
				total, spread = total+row[j], spread+row[j]*distance
			}
		}
		floats.Scale(1/total, row)
		switch excess := math.Log(total) + precision*spread/total - entropy; {
		case math.Abs(excess) < entropyTolerance:
			return
		case excess > 0:
			low = precision
		default:
			high = precision
		}
		precision = min(2*precision, (low+high)/2)
	}
}
