package jpegls

import (
	"math/bits"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
)

var errData = fault.New(fault.CorruptPixels, "the JPEG-LS data is damaged or incomplete")

// runOrders is the table J of A.7.1.1.
var runOrders = [32]int{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// context holds the variables of A.2.1: A, -B, C and N. In a run interruption, deficit stands for Nn.
type context struct {
	magnitude, deficit, correction, count int
	// order is that of the next Golomb code. Working it out ahead shortens the path from sample to sample.
	order int
}

// signedContext is a context, and all ones if the gradients are the negative of that context's (A.3.4).
type signedContext struct {
	*context
	sign int
}

// decoder keeps its tables in arrays that any index of their type fits, which spares the bounds checks.
type decoder struct {
	bitReader
	width, white, limit, reset int
	runIndex                   int
	// left and corner are neighbours of the next sample. Were they local, and so seen to lead to an address,
	// the compiler would branch where it now uses conditional moves, and noise cannot be predicted.
	left, corner  int
	interruptions [2]context
	contexts      [flat]context
	// byRegions is indexed by the regions of the three gradients, as digits in base 9.
	byRegions [2*flat + 1]signedContext
	// shares[n] is just under 1/n, with shareBits fraction bits.
	shares [256]int
	// regions quantises a gradient (A.3.3), which is offset by zeroGradient, to a number from 0 to 8.
	regions [2 * zeroGradient]uint8
	// row holds the samples decoded so far, then the rest of the row above, then its last sample again.
	row [raster.MaxSide + 2]uint16
}

const (
	zeroGradient = 1 << 16
	// flat stands for three gradients of zero, which start a run and have no context.
	flat      = 4 * (81 + 9 + 1)
	shareBits = 40
)

// Decode returns the samples.
func (s *Scan) Decode() (*raster.Raster, error) {
	size := s.stream.Size
	if size.Y > 8*len(s.coded) { // a row takes a bit at the least
		return nil, errData
	}
	d, dst := newDecoder(s), raster.New(s.stream.Shape, s.stream.Bits)
	corner := 0
	for y := range size.Y {
		// The edges of A.2.1.
		d.row[size.X] = d.row[size.X-1]
		d.left, d.corner, corner = int(d.row[0]), corner, int(d.row[0])
		for x := 0; x < size.X; {
			if x = d.regular(x); x < size.X {
				x = d.run(x)
			}
		}
		if d.failed() {
			return nil, errData
		}
		dst.SetRow(y, d.row[:size.X])
	}
	if !d.finished() {
		return nil, errData
	}
	return dst, nil
}

func newDecoder(s *Scan) *decoder {
	depth, width := s.stream.Bits, s.stream.Size.X
	d := &decoder{bitReader: newBitReader(s.coded, width, depth), width: width, white: 1<<depth - 1, limit: 4 * depth, reset: s.reset}
	for count := 1; count < len(d.shares); count++ {
		d.shares[count] = (1<<shareBits - 1) / count
	}
	initial := context{magnitude: (1<<depth + 32) / 64, count: 1}
	initial.order = d.order(1, initial.magnitude)
	for i := range d.contexts {
		d.contexts[i] = initial
		d.byRegions[i], d.byRegions[2*flat-i] = signedContext{&d.contexts[i], -1}, signedContext{&d.contexts[i], 0}
	}
	d.interruptions = [2]context{initial, initial}
	d.regions[zeroGradient] = 4
	for gradient, region := 1, uint8(1); gradient <= d.white; gradient++ {
		for region < 4 && gradient >= s.thresholds[region-1] {
			region++
		}
		d.regions[zeroGradient+gradient], d.regions[zeroGradient-gradient] = 4+region, 4-region
	}
	return d
}

func (d *decoder) region(to, from uint16) int { return int(d.regions[zeroGradient+int(to)-int(from)]) }

// negative returns all ones for x < 0, and else 0. In a noisy image branches cannot be predicted, so masks replace them.
func negative(x int) int { return x >> 63 }

// order returns the least k for which count<<k reaches magnitude (A.5.1).
func (d *decoder) order(count, magnitude int) int {
	return bits.Len64(uint64(magnitude*d.shares[uint8(count)])>>(shareBits-1)|1) - 1
}

// regular decodes samples from x on (A.3 to A.6), and returns where a run starts or the row ends.
func (d *decoder) regular(x int) int {
	// A code with no more zeros than this is no escape, and lies within one window.
	const shortCode = 20
	for ; uint(x) < uint(uint16(d.width)); x++ {
		left, corner, up := d.left, d.corner, d.row[x]
		signed := &d.byRegions[9*(9*d.region(d.row[x+1], up)+d.region(up, uint16(corner)))+d.region(uint16(corner), uint16(left))]
		c, sign := signed.context, signed.sign
		if c == nil {
			break
		}
		d.corner = int(up)

		// A.4.1: the median of left, up, and the plane through the three neighbours.
		sum, low := left+int(up), min(left, int(up))
		guess := sum - min(max(corner, low), sum-low) + (c.correction ^ sign - sign)
		if uint(guess) > uint(d.white) {
			guess = d.white &^ negative(guess)
		}

		k, window := c.order, d.window()
		var mapped int
		if zeros := 63 &^ (bits.Len64(window|1) - 1); zeros <= shortCode {
			// The rotation brings the k bits after the first one round to below the number of zeros.
			mapped = int(uint32(bits.RotateLeft64(window<<zeros>>43<<44|uint64(zeros), k)))
			d.position += zeros + 1 + k
		} else {
			mapped = d.golomb(k, d.limit)
		}
		miss, size := mapped>>1^-(mapped&1), (mapped+1)>>1 // A.5.2
		if k == 0 {
			miss ^= negative(c.count - 2*c.deficit - 1)
			size = max(miss, -miss)
		}
		left = (guess - sign + (miss ^ sign)) & d.white
		d.row[x], d.left = uint16(left), left

		// A.6.1 and A.6.2.
		magnitude, deficit, count := c.magnitude+size, c.deficit-miss, c.count
		if count == d.reset {
			magnitude, deficit, count = magnitude>>1, (deficit+1)>>1, count>>1
		}
		c.magnitude, c.count, c.order = magnitude, count+1, d.order(count+1, magnitude)
		move := negative(count-deficit) - negative(deficit)
		c.deficit = min(max(deficit+move*(count+1), 0), count)
		if correction := c.correction + move; correction == int(int8(correction)) {
			c.correction = correction
		}
	}
	return x
}

// run decodes a run from x on (A.7.1) and the sample that interrupts it, and returns the position after them.
func (d *decoder) run(x int) int {
	row, left := d.row[:d.width], d.left
	fill := func(length int) {
		for end := min(x+length, len(row)); x < end; x++ {
			row[x] = uint16(left)
		}
	}
	for d.read(1) == 1 {
		length := 1 << runOrders[d.runIndex]
		if x+length <= len(row) {
			d.runIndex = min(d.runIndex+1, len(runOrders)-1)
		}
		if fill(length); x == len(row) {
			return x
		}
	}
	if fill(d.read(runOrders[d.runIndex])); x == len(row) {
		d.damaged = true
		return x
	}
	d.left, d.corner = d.interruption(left, int(row[x]))&d.white, int(row[x])
	row[x] = uint16(d.left)
	d.runIndex = max(d.runIndex-1, 0)
	return x + 1
}

// interruption follows A.7.2.
func (d *decoder) interruption(left, up int) int {
	level := 0
	if left == up {
		level = 1
	}
	c := &d.interruptions[level]
	k := d.order(c.count, c.magnitude+level*(c.count>>1))
	mapped := d.golomb(k, d.limit-runOrders[d.runIndex]-1)
	odd := (mapped + level) & 1
	miss := (mapped + level + odd) / 2
	if (k != 0 || 2*c.deficit >= c.count) == (odd == 1) {
		miss = -miss
	}
	c.deficit -= negative(miss)
	c.magnitude += (mapped + 1 - level) >> 1
	if c.count == d.reset {
		c.magnitude, c.deficit, c.count = c.magnitude>>1, c.deficit>>1, c.count>>1
	}
	c.count++
	if left > up {
		return up - miss
	}
	return up + miss
}
