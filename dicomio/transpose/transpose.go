// Package transpose turns a matrix of bytes on its side. Work along a row, where each step needs
// the one before, can then be done for many rows at once with vector instructions.
package transpose

// Lanes is the number of bytes in a vector.
const Lanes = 32

// Padded rounds n up to a multiple of Lanes.
func Padded(n int) int { return (n + Lanes - 1) / Lanes * Lanes }

// Bytes makes the columns of src the rows of dst. The width and height of src are multiples of Lanes.
func Bytes(dst, src []byte, width, height int) { best(dst, src, width, height) }

// best is replaced by vector code where the processor has the instructions.
var best = transposePortable

func transposePortable(dst, src []byte, width, height int) {
	for y := range height {
		for x, value := range src[y*width:][:width] {
			dst[x*height+y] = value
		}
	}
}
