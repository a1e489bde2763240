package jpeghuffman

import (
	"math"
	"sync"

	"github.com/currimae/currimae/dicomio/fault"
)

const (
	// minStretchBytes is the least data that is worth a thread.
	minStretchBytes = 128 << 10
	// maxParts keeps the scouts' differences smaller than the frame. With more, the prediction would be the bound.
	maxParts = 4
	// settling is how many differences a scout drops before it takes itself to be in step.
	settling = 1024
	// padding keeps a scout from the last bits of a scan, which may be no code.
	padding = 64
)

// stretch holds the differences that are coded from the bit start to the bit end.
type stretch struct {
	start, end  int
	differences []uint16
	ready       chan struct{}
}

// greyReader reads the differences of one channel on several threads. A Huffman decoder that starts at any bit
// soon falls into step with the true codes, so scouts decode later parts of the scan ahead. Their work is used
// only if the true reading arrives at the very bit where it starts, and so cannot change the result.
type greyReader struct {
	pairs   *pairTable
	ahead   []*stretch
	running sync.WaitGroup
	// unasked counts the samples of the rows to come.
	unasked int
}

// worthwhileParts is how many threads should share a scan.
func worthwhileParts(plain []byte, threads int) int {
	return min(threads, maxParts, len(plain)/minStretchBytes)
}

// scout divides a scan of the given number of samples, and starts a scout on each part but the first.
func (g *greyReader) scout(plain []byte, samples, parts int) {
	g.unasked = samples
	for part := 1; part < parts; part++ {
		bits := &bitReader{plain: plain, position: 8 * len(plain) * part / parts}
		g.pairs.differences(bits, make([]uint16, settling), math.MaxInt)
		s := &stretch{start: bits.position, end: bits.position, ready: make(chan struct{})}
		g.ahead = append(g.ahead, s)
		g.running.Go(func() {
			defer close(s.ready)
			defer fault.Recover(func(*fault.Error) {}) // the stretch stays empty
			// What does not fit is left to the true reading.
			differences := make([]uint16, samples/parts*5/4)
			count := g.pairs.differences(bits, differences, 8*len(plain)*(part+1)/parts-padding)
			if !bits.failed() {
				s.differences, s.end = differences[:count], bits.position
			}
		})
	}
}

// read fills row, unless the data fails.
func (g *greyReader) read(bits *bitReader, row []uint16) {
	g.unasked -= len(row)
	for len(row) > 0 && !bits.failed() {
		if len(g.ahead) == 0 {
			row = row[g.pairs.differences(bits, row, math.MaxInt):]
			continue
		}
		switch next := g.ahead[0]; {
		case bits.position < next.start:
			row = row[g.pairs.differences(bits, row, next.start):]
		case bits.position > next.start:
			g.ahead = g.ahead[1:]
		default:
			if <-next.ready; len(next.differences) > len(row)+g.unasked {
				// The scout took padding for codes, so only the true reading can find where the last sample ends.
				g.ahead = nil
				continue
			}
			count := copy(row, next.differences)
			if row, next.differences = row[count:], next.differences[count:]; len(next.differences) == 0 {
				bits.position, g.ahead = next.end, g.ahead[1:]
			}
		}
	}
}
