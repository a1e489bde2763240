//go:build goexperiment.simd

package kernels

import (
	"math"
	"simd/archsimd"
)

// Elementwise sets each value of out from those at its place in a and, if it takes two, in b.
// Out is a whole number of vectors, and overlaps neither.
type Elementwise func(out, a, b []float32)

func operands(out, a, b []float32) (z, x, y []vector) {
	z = vectors(out)
	return z, vectors(a)[:len(z)], vectors(b)[:len(z)]
}

// Add is a + b.
func Add(out, a, b []float32) {
	z, x, y := operands(out, a, b)
	for i := range z {
		z[i] = x[i].Add(y[i])
	}
}

// Sub is a - b.
func Sub(out, a, b []float32) {
	z, x, y := operands(out, a, b)
	for i := range z {
		z[i] = x[i].Sub(y[i])
	}
}

// Mul is a · b.
func Mul(out, a, b []float32) {
	z, x, y := operands(out, a, b)
	for i := range z {
		z[i] = x[i].Mul(y[i])
	}
}

// Div is a / b.
func Div(out, a, b []float32) {
	z, x, y := operands(out, a, b)
	for i := range z {
		z[i] = x[i].Div(y[i])
	}
}

// Neg is -a.
func Neg(out, a, _ []float32) {
	z, x, _ := operands(out, a, a)
	minusOne := all(-1)
	for i := range z {
		z[i] = x[i].Mul(minusOne)
	}
}

// Sqrt is the square root of a.
func Sqrt(out, a, _ []float32) {
	z, x, _ := operands(out, a, a)
	for i := range z {
		z[i] = x[i].Sqrt()
	}
}

// GELU is a·Φ(a), where Φ is the normal distribution.
func GELU(out, a, _ []float32) {
	z, x, _ := operands(out, a, a)
	distribution(z, x, 0)
	for i := range z {
		z[i] = z[i].Mul(x[i])
	}
}

// GELUBackward is the slope of GELU at a, times b.
func GELUBackward(out, a, b []float32) {
	z, x, y := operands(out, a, b)
	distribution(z, x, 1/(math.Sqrt2*math.SqrtPi))
	for i := range z {
		z[i] = z[i].Mul(y[i])
	}
}

// distribution sets z to Φ(x) + weight·x·exp(-x²/2). Φ is within 1e-7 before rounding, by formula 26.2.17 of
// Abramowitz and Stegun.
func distribution(z, x []vector, weight float32) {
	x = x[:len(z)]
	exponent := all(-math.Log2E / 2)
	for i, value := range x {
		z[i] = value.Mul(value).Mul(exponent)
	}
	exp2(z)
	const density = 1 / (math.Sqrt2 * math.SqrtPi)
	b1, b2, b3 := all(0.319381530*density), all(-0.356563782*density), all(1.781477937*density)
	b4, b5, p := all(-1.821255978*density), all(1.330274429*density), all(0.2316419)
	one, weights, magnitude := all(1), all(weight), archsimd.BroadcastUint32x16(math.MaxInt32)
	for i, value := range x {
		t := one.Div(value.ToBits().And(magnitude).BitsToFloat32().MulAdd(p, one))
		tail := b5.MulAdd(t, b4).MulAdd(t, b3).MulAdd(t, b2).MulAdd(t, b1).Mul(t).Mul(z[i])
		z[i] = value.Mul(z[i]).MulAdd(weights, tail.IfElse(value.Less(vector{}), one.Sub(tail)))
	}
}

// Spread fills out with each of values in turn, repeat times each, over and over. It starts at place from.
func Spread(out, values []float32, repeat, from int) {
	index, left := from/repeat%len(values), repeat-from%repeat
	switch {
	case repeat == 1:
		for done := copy(out, values[index:]); done < len(out); {
			done += copy(out[done:], values)
		}
	case repeat < Lanes:
		for i := range out {
			out[i] = values[index]
			if left--; left == 0 {
				if index, left = index+1, repeat; index == len(values) {
					index = 0
				}
			}
		}
	default:
		for ; len(out) > 0; index, left = (index+1)%len(values), repeat {
			run, value := out[:min(left, len(out))], all(values[index])
			for i := 0; i < len(run); i += Lanes {
				value.StorePart(run[i:])
			}
			out = out[len(run):]
		}
	}
}
