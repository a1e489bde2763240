//go:build goexperiment.simd

package tone

import "simd/archsimd"

func init() {
	if archsimd.X86.AVX2() && archsimd.X86.FMA() {
		rampVector = rampAVX2
	}
}

func rampAVX2(line *ramp, dst, samples []byte) int {
	const lanes = 16
	mask, sign := archsimd.BroadcastUint16x16(line.mask), archsimd.BroadcastUint16x16(line.sign)
	scale, offset := archsimd.BroadcastFloat32x8(line.scale), archsimd.BroadcastFloat32x8(line.offset)
	white := archsimd.BroadcastUint16x16(255)
	lowBytes := archsimd.LoadInt8x32Array(&[32]int8{0, 2, 4, 6, 8, 10, 12, 14, 16: 0, 2, 4, 6, 8, 10, 12, 14})
	together := archsimd.LoadUint32x8Array(&[8]uint32{0, 1, 4, 5})
	var zero archsimd.Uint16x16
	done := 0
	for ; done+lanes <= len(dst); done += lanes {
		stored := archsimd.LoadUint8x32(samples[2*done:]).ReshapeToUint16s().And(mask).Xor(sign)
		low := stored.InterleaveLoGrouped(zero).ReshapeToUint32s().BitsToInt32().ConvertToFloat32().MulAdd(scale, offset)
		high := stored.InterleaveHiGrouped(zero).ReshapeToUint32s().BitsToInt32().ConvertToFloat32().MulAdd(scale, offset)
		levels := low.Round().ConvertToInt32().SaturateToUint16ConcatGrouped(high.Round().ConvertToInt32()).Min(white)
		levels.ReshapeToUint8s().PermuteOrZeroGrouped(lowBytes).ReshapeToUint32s().Permute(together).ReshapeToUint8s().GetLo().Store(dst[done:])
	}
	archsimd.ClearAVXUpperBits()
	return done
}
