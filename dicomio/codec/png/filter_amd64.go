//go:build goexperiment.simd

package png

import (
	"simd/archsimd"

	"github.com/currimae/currimae/dicomio/transpose"
)

const lanes = transpose.Lanes

func init() {
	if archsimd.X86.AVX2() {
		restore = restoreAVX2
	}
}

// restoreAVX2 takes a strip of rows at once. A byte needs its neighbours to the left and above, so
// each row runs one byte behind the row above it. The first lane holds the row before the strip.
func restoreAVX2(rows []byte, stride, pixelBytes int) {
	lead, length := pixelBytes+1, stride-1 // the zeros left of the image
	width := transpose.Padded(lead + lanes + length)
	strip, steps := make([]byte, lanes*width), make([]byte, lanes*width)
	skewed := func(lane int) []byte { return strip[lane*width+lead+lane:][:length] }
	for len(rows) > 0 {
		var filters [lanes]byte
		count := min(lanes-1, len(rows)/stride)
		for i := range count {
			filters[i+1] = rows[i*stride]
			copy(skewed(i+1), rows[i*stride+1:])
		}
		transpose.Bytes(steps, strip, width, lanes)
		restoreSteps(steps, &filters, pixelBytes)
		transpose.Bytes(strip, steps, lanes, width)
		for i := range count {
			copy(rows[i*stride+1:], skewed(i+1))
		}
		copy(skewed(0), skewed(count))
		rows = rows[count*stride:]
	}
}

// restoreSteps computes all predictors for each vector of steps, and keeps in each lane that of its row.
func restoreSteps(steps []byte, filters *[lanes]byte, pixelBytes int) {
	kinds, one := archsimd.LoadUint8x32Array(filters), archsimd.BroadcastUint8x32(1)
	isSub, isUp := kinds.Equal(archsimd.BroadcastUint8x32(filterSub)), kinds.Equal(archsimd.BroadcastUint8x32(filterUp))
	isAverage, isPaeth := kinds.Equal(archsimd.BroadcastUint8x32(filterAverage)), kinds.Equal(archsimd.BroadcastUint8x32(filterPaeth))
	back := pixelBytes * lanes
	for at := back + lanes; at < len(steps); at += lanes {
		left := archsimd.LoadUint8x32(steps[at-back:])
		up, corner := laneBelow(archsimd.LoadUint8x32(steps[at-lanes:])), laneBelow(archsimd.LoadUint8x32(steps[at-lanes-back:]))

		fromLeft, fromUp := distance(up, corner), distance(left, corner)
		// The corner can be nearest only if it lies between the other two.
		between := corner.Max(left.Min(up)).Min(left.Max(up)).Equal(corner)
		fromCorner := distance(fromLeft, fromUp).IfElse(between, fromLeft.AddSaturated(fromUp))
		nearer := fromLeft.Min(fromUp)
		nearest := left.IfElse(nearer.Equal(fromLeft), up).IfElse(nearer.Min(fromCorner).Equal(nearer), corner)

		average := left.Average(up).Sub(left.Xor(up).And(one))
		guess := left.Masked(isSub).Or(up.Masked(isUp)).Or(average.Masked(isAverage)).Or(nearest.Masked(isPaeth))
		archsimd.LoadUint8x32(steps[at:]).Add(guess).Store(steps[at:])
	}
	archsimd.ClearAVXUpperBits()
}

// laneBelow moves every byte on by one lane.
func laneBelow(v archsimd.Uint8x32) archsimd.Uint8x32 {
	return v.ConcatShiftBytesRightGrouped(v.SetHi(v.GetLo()), 15)
}

func distance(a, b archsimd.Uint8x32) archsimd.Uint8x32 { return a.Max(b).Sub(a.Min(b)) }
