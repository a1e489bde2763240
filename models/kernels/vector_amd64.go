//go:build goexperiment.simd

package kernels

import (
	"simd/archsimd"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Lanes is the number of values in a vector.
const Lanes = 16

type vector = archsimd.Float32x16

// Supported reports whether the processor can run the kernels.
func Supported() bool { return archsimd.X86.AVX512() }

// SupportsBFloat16 reports whether it can also multiply matrices in bfloat16.
func SupportsBFloat16() bool { return Supported() && cpu.X86.HasAVX512BF16 }

// Scratch is the working memory of one caller. Its zero value is ready for use.
type Scratch struct{ left, right, staged []float32 }

// grown returns room for count values, starting on a cache line.
func grown(buffer *[]float32, count int) []float32 {
	if len(*buffer) < count {
		const pageAligned = 1 << 14 // Go gives larger objects their own pages
		*buffer = make([]float32, max(count, pageAligned))
	}
	return (*buffer)[:count]
}

// Padded rounds count up to whole vectors.
func Padded(count int) int { return ceilDiv(count, Lanes) * Lanes }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// vectors views the whole vectors of values.
func vectors(values []float32) []vector {
	return unsafe.Slice((*vector)(unsafe.Pointer(unsafe.SliceData(values))), len(values)/Lanes)
}

func all(value float32) vector { return archsimd.BroadcastFloat32x16(value) }

// loadPart reads up to a vector of values from a place that may lie past their end, and zeros after them.
func loadPart(values []float32, from int) vector {
	part, _ := archsimd.LoadFloat32x16Part(values[min(from, len(values)):])
	return part
}

// exp2 replaces each x, none above 0, by 2 to the x. It stops at 2^-70, which keeps slow subnormal numbers
// out of the products that follow.
func exp2(values []vector) {
	// The Taylor series of 2^f is within 2e-7 for f up to a half.
	c0, c1, c2, c3 := all(1), all(0.69314718056), all(0.24022650696), all(0.05550410866)
	c4, c5, c6, lowest := all(0.00961812911), all(0.00133335581), all(0.00015403530), all(-70)
	for i, x := range values {
		x = lowest.Max(x)
		whole := x.RoundScaled(0)
		f := x.Sub(whole)
		values[i] = c6.MulAdd(f, c5).MulAdd(f, c4).MulAdd(f, c3).MulAdd(f, c2).MulAdd(f, c1).MulAdd(f, c0).Scale(whole)
	}
}
