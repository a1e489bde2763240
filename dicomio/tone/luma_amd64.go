//go:build goexperiment.simd

package tone

import "simd/archsimd"

func init() {
	if archsimd.X86.AVX2() {
		lumaVector = lumaAVX2
	}
}

// lumaAVX2 takes four pixels in each half of a vector. It stores 16 bytes, of which the next round replaces 8.
func lumaAVX2(dst, rgb []byte) (done int) {
	const none = -1
	channel := func(c int8) archsimd.Int8x32 {
		half := archsimd.LoadInt8x16Array(&[16]int8{c, none, none, none, c + 3, none, none, none, c + 6, none, none, none, c + 9, none, none, none})
		return archsimd.Int8x32{}.SetLo(half).SetHi(half)
	}
	reds, greens, blues := channel(0), channel(1), channel(2)
	red, green, blue := archsimd.BroadcastUint32x8(redWeight), archsimd.BroadcastUint32x8(greenWeight), archsimd.BroadcastUint32x8(blueWeight)
	half := archsimd.BroadcastUint32x8(1 << 15)
	thirdBytes := archsimd.LoadInt8x32Array(&[32]int8{2, 6, 10, 14, 16: 2, 6, 10, 14})
	together := archsimd.LoadUint32x8Array(&[8]uint32{0, 4})
	for ; done+16 <= len(dst); done += 8 {
		pixels := archsimd.Uint8x32{}.SetLo(archsimd.LoadUint8x16(rgb[3*done:])).SetHi(archsimd.LoadUint8x16(rgb[3*done+12:]))
		sum := half.Add(pixels.PermuteOrZeroGrouped(reds).ReshapeToUint32s().Mul(red)).
			Add(pixels.PermuteOrZeroGrouped(greens).ReshapeToUint32s().Mul(green)).
			Add(pixels.PermuteOrZeroGrouped(blues).ReshapeToUint32s().Mul(blue))
		sum.ReshapeToUint8s().PermuteOrZeroGrouped(thirdBytes).ReshapeToUint32s().Permute(together).ReshapeToUint8s().GetLo().Store(dst[done:])
	}
	archsimd.ClearAVXUpperBits()
	return done
}
