package png

import "github.com/currimae/currimae/dicomio/fault"

// The filter types (PNG specification, section 9).
const (
	filterNone = iota
	filterSub
	filterUp
	filterAverage
	filterPaeth
)

// unfilter restores rows in place. Each is stride bytes long and starts with its filter type.
func unfilter(rows []byte, stride, pixelBytes int) error {
	for at := 0; at < len(rows); at += stride {
		if rows[at] > filterPaeth {
			return fault.New(fault.CorruptPixels, "a PNG row names an unknown filter")
		}
	}
	restore(rows, stride, pixelBytes)
	return nil
}

// restore is replaced by vector code where the processor has the instructions.
var restore = restorePortable

func restorePortable(rows []byte, stride, pixelBytes int) {
	for above := make([]byte, stride-1); len(rows) > 0; rows = rows[stride:] {
		row := rows[1:stride]
		switch rows[0] {
		case filterUp:
			for i, up := range above[:len(row)] {
				row[i] += up
			}
		case filterSub, filterAverage, filterPaeth:
			// Each byte of a pixel depends on the same byte of the pixel before, kept in a register.
			for i := range pixelBytes {
				unfilterChain(rows[0], row[i:], above[i:], pixelBytes)
			}
		}
		above = row
	}
}

func unfilterChain(filter byte, row, above []byte, step int) {
	above = above[:len(row)]
	left, corner := 0, 0
	switch filter {
	case filterSub:
		for i := 0; i < len(row); i += step {
			left += int(row[i])
			row[i] = byte(left)
		}
	case filterAverage:
		for i := 0; i < len(row); i += step {
			row[i] += byte((left + int(above[i])) >> 1)
			left = int(row[i])
		}
	default:
		for i := 0; i < len(row); i += step {
			up := int(above[i])
			left, corner = int(row[i]+byte(paeth(left, up, corner))), up
			row[i] = byte(left)
		}
	}
}

// paeth returns the neighbour nearest to left + up - corner. That is the greater of left and up where
// the corner is low enough, the lesser where it is high enough, and else the corner itself.
func paeth(left, up, corner int) int {
	low, high := min(left, up), max(left, up)
	pivot := 3*corner - up - left
	if pivot >= high {
		corner = low
	}
	if pivot <= low {
		corner = high
	}
	return corner
}
