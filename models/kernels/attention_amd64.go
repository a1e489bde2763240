//go:build goexperiment.simd

package kernels

import "math"

// Attention is softmax(Scale·q·kᵀ)·v for one image, whose tensors are [tokens,Heads,HeadWidth].
//
// It works on tileCols queries at a time, and keeps their weights as [keys,queries]. So the weights never leave
// the cache, and the softmax runs down whole vectors.
type Attention struct {
	Queries, Keys, Heads, HeadWidth int
	// Scale is above 0.
	Scale float32
}

// Attend writes the result to out.
func (s *Scratch) Attend(a Attention, out, q, k, v []float32) {
	a.eachPanel(func(p panel) {
		weights := s.weights(p, q, k)
		multiplySmall(p.ofQueries(out), Matrix{}, weights.Transposed(), p.ofKeys(v), p.count, a.HeadWidth, a.Keys)
	})
}

// AttendBackward writes the gradients of q, k and v, given that of the result.
func (s *Scratch) AttendBackward(a Attention, dq, dk, dv, q, k, v, dOut []float32) {
	a.eachPanel(func(p panel) {
		weights, dScores := s.weights(p, q, k), s.dots(&s.right, p, dOut, v)
		softmaxBackward(vectors(dScores.Data), vectors(weights.Data), weights.RowStep/Lanes, a.Scale)
		var dkSoFar, dvSoFar Matrix
		if p.first > 0 {
			dkSoFar, dvSoFar = p.ofKeys(dk), p.ofKeys(dv)
		}
		multiplySmall(p.ofQueries(dq), Matrix{}, dScores.Transposed(), p.ofKeys(k), p.count, a.HeadWidth, a.Keys)
		multiplySmall(p.ofKeys(dk), dkSoFar, dScores, p.ofQueries(q), a.Keys, a.HeadWidth, p.count)
		multiplySmall(p.ofKeys(dv), dvSoFar, weights, p.ofQueries(dOut), a.Keys, a.HeadWidth, p.count)
	})
}

// panel is count queries of one head, from first on.
type panel struct {
	*Attention
	head, first, count int
}

func (a Attention) eachPanel(do func(panel)) {
	for head := range a.Heads {
		for first := 0; first < a.Queries; first += tileCols {
			do(panel{&a, head, first, min(tileCols, a.Queries-first)})
		}
	}
}

func (p panel) ofKeys(tokens []float32) Matrix {
	return Rows(tokens[p.head*p.HeadWidth:], p.Heads*p.HeadWidth)
}

func (p panel) ofQueries(tokens []float32) Matrix { return p.ofKeys(tokens).from(p.first, 0) }

// dots returns the product of every key with every query of the panel, as [keys,queries].
func (s *Scratch) dots(into *[]float32, p panel, queries, keys []float32) Matrix {
	width := Padded(p.count)
	columns := Rows(grown(&s.staged, p.HeadWidth*width), width)
	for query := 0; query < p.count; query += Lanes {
		transpose(columns.from(0, query), p.ofQueries(queries).from(query, 0), min(Lanes, p.count-query), p.HeadWidth)
	}
	dots := Rows(grown(into, p.Keys*width), width)
	multiplySmall(dots, Matrix{}, p.ofKeys(keys), columns, p.Keys, width, p.HeadWidth)
	return dots
}

func (s *Scratch) weights(p panel, q, k []float32) Matrix {
	scores := s.dots(&s.left, p, q, k)
	softmax(vectors(scores.Data), scores.RowStep/Lanes, p.Scale)
	return scores
}

// softmax runs down the columns of scores, whose rows are one or two vectors wide.
func softmax(scores []vector, width int, scale float32) {
	last, toBase2 := width-1, all(scale*math.Log2E)
	left, right := scores[0], scores[last]
	for i := 0; i < len(scores); i += width {
		left, right = left.Max(scores[i]), right.Max(scores[i+last])
	}
	for i := 0; i < len(scores); i += width {
		scores[i], scores[i+last] = scores[i].Sub(left).Mul(toBase2), scores[i+last].Sub(right).Mul(toBase2)
	}
	exp2(scores)
	left, right = vector{}, vector{}
	for i := 0; i < len(scores); i += width {
		left, right = left.Add(scores[i]), right.Add(scores[i+last])
	}
	left, right = all(1).Div(left), all(1).Div(right)
	for i := 0; i < len(scores); i += width {
		scores[i], scores[i+last] = scores[i].Mul(left), scores[i+last].Mul(right)
	}
}

// softmaxBackward turns the gradient of the weights into that of the scores.
func softmaxBackward(gradient, weights []vector, width int, scale float32) {
	last, factor := width-1, all(scale)
	var left, right vector
	for i := 0; i < len(weights); i += width {
		left, right = gradient[i].MulAdd(weights[i], left), gradient[i+last].MulAdd(weights[i+last], right)
	}
	for i := 0; i < len(weights); i += width {
		gradient[i], gradient[i+last] = gradient[i].Sub(left).Mul(weights[i]).Mul(factor), gradient[i+last].Sub(right).Mul(weights[i+last]).Mul(factor)
	}
}
