// Package tsne lays vectors out in the plane by the exact t-SNE of van der Maaten and Hinton (2008).
// Time and memory grow with the square of their number, so callers sample large sets.
package tsne

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// The number of vectors that Embed takes. The most need 200 MB.
const (
	MinPoints = 5
	MaxPoints = 5000
)

const (
	startDeviation = 1e-4
	leastGain      = 0.01
)

// Point is a place in the plane.
type Point [2]float64

// Embed gives a point for each row of vectors. Nothing in it is random.
func Embed(ctx context.Context, vectors *mat.Dense) ([]Point, error) {
	n, _ := vectors.Dims()
	if n < MinPoints || n > MaxPoints {
		return nil, fmt.Errorf("t-SNE takes from %d to %d images, not %d", MinPoints, MaxPoints, n)
	}
	points, err := principalPlane(vectors)
	if err != nil {
		return nil, err
	}
	p, rate := affinities(vectors, min(30, float64(n-1)/3)), max(float64(n)/48, 50)
	for _, phase := range []struct {
		steps                  int
		exaggeration, momentum float64
	}{{250, 12, 0.5}, {750, 1, 0.8}} {
		// Each coordinate's rate grows while its slope keeps its direction.
		moves, gains := make([]Point, n), make([]Point, n)
		for i := range gains {
			gains[i] = Point{1, 1}
		}
		for range phase.steps {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			for i, slopes := range gradient(p, points, phase.exaggeration) {
				for axis, slope := range slopes {
					move, gain := &moves[i][axis], &gains[i][axis]
					if *move*slope < 0 {
						*gain += 0.2
					} else {
						*gain = max(*gain*0.8, leastGain)
					}
					*move = phase.momentum**move - rate**gain*slope
					points[i][axis] += *move
				}
			}
		}
	}
	return points, nil
}

// gradient is that of the Kullback-Leibler divergence between p and the points' own affinities.
func gradient(p *mat.Dense, points []Point, exaggeration float64) []Point {
	pull, push, total := make([]Point, len(points)), make([]Point, len(points)), 0.0
	for i, a := range points {
		var pullX, pullY, pushX, pushY float64
		for j, affinity := range p.RawRowView(i)[:i] {
			x, y := a[0]-points[j][0], a[1]-points[j][1]
			nearness := 1 / (1 + x*x + y*y)
			x, y, total = x*nearness, y*nearness, total+2*nearness
			pullX, pullY, pushX, pushY = pullX+affinity*x, pullY+affinity*y, pushX+nearness*x, pushY+nearness*y
			pull[j] = Point{pull[j][0] - affinity*x, pull[j][1] - affinity*y}
			push[j] = Point{push[j][0] - nearness*x, push[j][1] - nearness*y}
		}
		pull[i], push[i] = Point{pullX, pullY}, Point{pushX, pushY}
	}
	for i := range pull {
		for axis := range pull[i] {
			pull[i][axis] = 4 * (exaggeration*pull[i][axis] - push[i][axis]/total)
		}
	}
	return pull
}

// principalPlane projects the vectors on their two principal axes, and shrinks them.
func principalPlane(vectors *mat.Dense) ([]Point, error) {
	n, width := vectors.Dims()
	if sum := mat.Sum(vectors); width < 2 || math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, errors.New("t-SNE needs finite vectors of at least two values")
	}
	var components stat.PC
	if !components.PrincipalComponents(vectors, nil) {
		return nil, errors.New("the vectors have no principal axes")
	}
	var axes, plane mat.Dense
	components.VectorsTo(&axes)
	plane.Mul(vectors, axes.Slice(0, width, 0, 2))
	xs, ys := mat.Col(nil, 0, &plane), mat.Col(nil, 1, &plane)
	if floats.Min(xs) == floats.Max(xs) {
		return nil, errors.New("t-SNE needs vectors that differ")
	}
	centre, scale := Point{stat.Mean(xs, nil), stat.Mean(ys, nil)}, startDeviation/stat.PopStdDev(xs, nil)
	points := make([]Point, n)
	for i := range points {
		points[i] = Point{(xs[i] - centre[0]) * scale, (ys[i] - centre[1]) * scale}
	}
	return points, nil
}
