package resample

import (
	"math"
	"slices"
)

// precision is the number of fraction bits in a weight, as in Pillow.
const precision = 22

// Reduction describes an image that a codec has halved, rounding up, some number of times.
// The zero value is an image at full size.
type Reduction struct {
	Halvings int
	// Taps estimates the larger image from the smaller: pixel i of the smaller adds its
	// value, times each tap in turn, to the pixels from 2i - (len(Taps)-1)/2 on.
	Taps []float64
}

// Length returns what is left of a side of the full image.
func (r Reduction) Length(full int) int { return (full + 1<<r.Halvings - 1) >> r.Halvings }

// filter holds the weights along one axis.
type filter struct {
	// start and end bound the input positions that are read.
	start, end int
	spans      []span
	weights    []int32
	exact      []float64
}

// span is the run of input positions behind one output position.
type span struct{ first, count int }

// design computes the weights of the output positions from to to, for an axis scaled from in to out.
// The conversions to float64 forbid fused operations, which would round differently from Pillow.
func (f *filter) design(in, out, from, to int, reduction Reduction) {
	f.spans, f.weights = f.spans[:0], f.weights[:0]
	f.start, f.end = in, 0
	scale := float64(in) / float64(out)
	stretch := max(scale, 1)
	support, step := 2*stretch, 1/stretch
	for i := from; i < to; i++ {
		centre := float64((float64(i) + 0.5) * scale)
		first, end := max(int(centre-support+0.5), 0), min(int(centre+support+0.5), in)
		f.exact = slices.Grow(f.exact[:0], end-first)[:end-first]
		exact, total := f.exact, 0.0
		for k := range exact {
			exact[k] = keys((float64(first+k) - centre + 0.5) * step)
			total += exact[k]
		}
		for length, level := in, 0; level < reduction.Halvings; level++ {
			length = (length + 1) / 2
			first, exact = halve(first, exact, length, reduction.Taps)
		}
		for _, weight := range exact {
			scaled := float64(weight / total * (1 << precision))
			f.weights = append(f.weights, int32(scaled+math.Copysign(0.5, scaled)))
		}
		f.spans = append(f.spans, span{first, len(exact)})
		f.start, f.end = min(f.start, first), max(f.end, first+len(exact))
	}
}

// keys is the cubic convolution kernel with a = -0.5.
func keys(x float64) float64 {
	switch x = math.Abs(x); {
	case x < 1:
		return float64((float64(1.5*x)-2.5)*x*x) + 1
	case x < 2:
		return (float64((float64((x-5)*x)+8)*x) - 4) * -0.5
	}
	return 0
}

// halve turns weights on an image into weights on its half, which has the given length. Applying
// them equals enlarging the half with taps and applying the originals, so the result keeps both
// the position and the sharpness of a resize of the whole image.
func halve(first int, weights []float64, length int, taps []float64) (int, []float64) {
	lead := (len(taps) - 1) / 2
	inside := func(i int) int { return min(max(i, 0), length-1) }
	start := inside((first + lead - len(taps) + 2) >> 1)
	halved := make([]float64, inside((first+len(weights)-1+lead)>>1)-start+1)
	for k, weight := range weights {
		position := first + k + lead
		for tap := position & 1; tap < len(taps); tap += 2 {
			halved[inside((position-tap)>>1)-start] += weight * taps[tap]
		}
	}
	return start, halved
}
