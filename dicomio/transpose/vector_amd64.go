//go:build goexperiment.simd

package transpose

import "simd/archsimd"

func init() {
	if archsimd.X86.AVX2() {
		best = transposeAVX2
	}
}

// transposeAVX2 works on blocks of 32 rows by 16 columns. Each half of a vector holds a 16 x 16
// block, transposed as 4 x 4 tiles of 4 x 4 bytes.
func transposeAVX2(dst, src []byte, width, height int) {
	withinTile := archsimd.LoadInt8x32Array(&[32]int8{
		0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15,
		0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15,
	})
	var tiles [4][4][Lanes]byte
	for y := 0; y < height; y += Lanes {
		for x := 0; x < width; x += 16 {
			for down := range tiles {
				rows := src[(y+4*down)*width+x:]
				a, b, c, d := transposeWords(rowPair(rows, 0, width), rowPair(rows, 1, width), rowPair(rows, 2, width), rowPair(rows, 3, width))
				a.ReshapeToUint8s().PermuteOrZeroGrouped(withinTile).StoreArray(&tiles[0][down])
				b.ReshapeToUint8s().PermuteOrZeroGrouped(withinTile).StoreArray(&tiles[1][down])
				c.ReshapeToUint8s().PermuteOrZeroGrouped(withinTile).StoreArray(&tiles[2][down])
				d.ReshapeToUint8s().PermuteOrZeroGrouped(withinTile).StoreArray(&tiles[3][down])
			}
			for across := range tiles {
				column := &tiles[across]
				a, b, c, d := transposeWords(words(&column[0]), words(&column[1]), words(&column[2]), words(&column[3]))
				rows := dst[(x+4*across)*height+y:]
				a.ReshapeToUint8s().Store(rows)
				b.ReshapeToUint8s().Store(rows[height:])
				c.ReshapeToUint8s().Store(rows[2*height:])
				d.ReshapeToUint8s().Store(rows[3*height:])
			}
		}
	}
	archsimd.ClearAVXUpperBits()
}

// rowPair loads 16 bytes of a row, and of the row 16 below it.
func rowPair(rows []byte, y, width int) archsimd.Uint32x8 {
	var pair archsimd.Uint8x32
	return pair.SetLo(archsimd.LoadUint8x16(rows[y*width:])).SetHi(archsimd.LoadUint8x16(rows[(y+16)*width:])).ReshapeToUint32s()
}

func words(bytes *[Lanes]byte) archsimd.Uint32x8 {
	return archsimd.LoadUint8x32Array(bytes).ReshapeToUint32s()
}

// transposeWords transposes the 4 x 4 words in each half of four vectors.
func transposeWords(a, b, c, d archsimd.Uint32x8) (_, _, _, _ archsimd.Uint32x8) {
	a, b, c, d = a.InterleaveLoGrouped(c), a.InterleaveHiGrouped(c), b.InterleaveLoGrouped(d), b.InterleaveHiGrouped(d)
	return a.InterleaveLoGrouped(c), a.InterleaveHiGrouped(c), b.InterleaveLoGrouped(d), b.InterleaveHiGrouped(d)
}
