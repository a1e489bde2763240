//go:build goexperiment.simd

package resample

import "simd/archsimd"

func init() {
	if archsimd.X86.AVX2() {
		convolve = convolveAVX2
	}
}

// convolveAVX2 keeps one sum for each of the four bytes of a 32-bit lane, which needs no shuffles.
func convolveAVX2(dst, src []byte, width int, f *filter) {
	half, white := archsimd.BroadcastInt32x8(1<<(precision-1)), archsimd.BroadcastInt32x8(255)
	var black archsimd.Int32x8
	weights := f.weights
	for line, s := range f.spans {
		for x := 0; x < width; x += lanes {
			a, b, c, d := half, half, half, half
			at := (s.first-f.start)*width + x
			for _, w := range weights[:s.count] {
				weight := archsimd.BroadcastInt32x8(w)
				pixels := archsimd.LoadUint8x32(src[at : at+lanes : at+lanes]).ReshapeToUint32s()
				a = a.Add(pixels.BitsToInt32().And(white).Mul(weight))
				b = b.Add(pixels.ShiftAllRight(8).BitsToInt32().And(white).Mul(weight))
				c = c.Add(pixels.ShiftAllRight(16).BitsToInt32().And(white).Mul(weight))
				d = d.Add(pixels.ShiftAllRight(24).BitsToInt32().Mul(weight))
				at += width
			}
			a = a.ShiftAllRight(precision).Max(black).Min(white)
			b = b.ShiftAllRight(precision).Max(black).Min(white).ShiftAllLeft(8)
			c = c.ShiftAllRight(precision).Max(black).Min(white).ShiftAllLeft(16)
			d = d.ShiftAllRight(precision).Max(black).Min(white).ShiftAllLeft(24)
			a.Or(b).Or(c.Or(d)).ToBits().ReshapeToUint8s().Store(dst[line*width+x:])
		}
		weights = weights[s.count:]
	}
	archsimd.ClearAVXUpperBits()
}
