package jpegls

import (
	"math/bits"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
)

var errData = fault.New(fault.CorruptPixels, "the JPEG-LS data is damaged or incomplete")

// runOrders is the table J of A.7.1.1.
var runOrders = [32]int{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// context holds the variables of A.2.1: A, B, C and N. In a run interruption, bias stands for Nn.
type context struct {
	magnitude, bias, count int32
	// order is that of the next Golomb code. Working it out ahead shortens the path from sample to sample.
	correction, order int8
}

// column holds what the decoding of a sample needs from the row above.
type column struct{ up, corner, region int32 }

type decoder struct {
	bitReader
	white, limit, reset int
	runIndex            int
	contexts            [512]context
	interruptions       [2]context
	// regions quantises a gradient (A.3.3), which is offset by zeroGradient.
	regions [2 * zeroGradient]int8
}

const zeroGradient = 1 << 16

// Decode returns the samples.
func (s *Scan) Decode() (*raster.Raster, error) {
	size := s.stream.Size
	if size.Y > 8*len(s.coded) { // a row takes a bit at the least
		return nil, errData
	}
	d, dst := newDecoder(s), raster.New(s.stream.Shape, s.stream.Bits)
	row, columns := make([]uint16, size.X), make([]column, size.X)
	for y := range size.Y {
		d.lookUp(columns, row)
		for x := 0; x < size.X; {
			if x = d.regular(row, columns, x); x < size.X {
				x = d.run(row, columns, x)
			}
		}
		if d.failed() {
			return nil, errData
		}
		dst.SetRow(y, row)
	}
	if !d.finished() {
		return nil, errData
	}
	return dst, nil
}

func newDecoder(s *Scan) *decoder {
	depth := s.stream.Bits
	d := &decoder{bitReader: newBitReader(s.coded, s.stream.Size.X, depth), white: 1<<depth - 1, limit: 4 * depth, reset: s.reset}
	magnitude := (1<<depth + 32) / 64
	initial := context{magnitude: int32(magnitude), count: 1, order: int8(order(1, magnitude))}
	for i := range d.contexts {
		d.contexts[i] = initial
	}
	d.interruptions = [2]context{initial, initial}
	for gradient, region := 1, int8(1); gradient <= d.white; gradient++ {
		for region < 4 && gradient >= s.thresholds[region-1] {
			region++
		}
		d.regions[zeroGradient+gradient], d.regions[zeroGradient-gradient] = region, -region
	}
	return d
}

func (d *decoder) region(gradient int) int {
	return int(d.regions[(gradient+zeroGradient)&(2*zeroGradient-1)])
}

// lookUp prepares the columns of the next row, with the edges of A.2.1.
func (d *decoder) lookUp(columns []column, above []uint16) {
	corner, up := int(columns[0].up), int(above[0])
	before := d.region(up - corner)
	for x := range columns {
		next := int(above[min(x+1, len(above)-1)])
		after := d.region(next - up)
		columns[x] = column{int32(up), int32(corner), int32(81*after + 9*before)}
		corner, up, before = up, next, after
	}
}

func leftOf(row []uint16, columns []column, x int) int {
	if x == 0 {
		return int(columns[0].up)
	}
	return int(row[x-1])
}

// negative returns all ones for x < 0, and else 0. In a noisy image branches cannot be predicted, so masks replace them.
func negative(x int) int { return x >> 63 }

// order returns the least k for which count<<k reaches magnitude (A.5.1).
func order(count, magnitude int) int {
	k := bits.Len32(uint32(magnitude)) - bits.Len32(uint32(count))
	k &^= negative(k)
	return (k - negative(count<<(k&63)-magnitude)) & 31
}

// regular decodes samples from x on (A.3 to A.6), and returns where a run starts or the row ends.
func (d *decoder) regular(row []uint16, columns []column, x int) int {
	// A code with no more zeros than this is no escape, and lies within one window.
	const shortCode = 20
	left := leftOf(row, columns, x)
	for columns = columns[:len(row)]; uint(x) < uint(len(row)); x++ {
		above := columns[x]
		region := int(above.region) + d.region(int(above.corner)-left)
		if region == 0 {
			break
		}
		sign := negative(region)
		c := &d.contexts[(region^sign-sign)&511]

		// A.4.1: the median of left, up, and the plane through the three neighbours.
		rise := int(above.up) - left
		fall := rise & negative(rise)
		step := int(above.up) - int(above.corner)
		under, over := step-fall, rise-fall-step
		guess := left + step + over&negative(over) - under&negative(under) + (int(c.correction) ^ sign - sign)
		if uint(guess) > uint(d.white) {
			guess = d.white &^ negative(guess)
		}

		k, window := int(c.order), d.window()
		var mapped int
		if top := bits.Len64(window|1) - 1; top >= 63-shortCode {
			mapped = int(window>>((top-k)&63)) + (62-top)<<(k&63)
			d.position += 64 - top + k
		} else {
			mapped = d.golomb(k, d.limit)
		}
		miss := mapped>>1 ^ -(mapped & 1) // A.5.2
		if k == 0 {
			miss ^= negative(int(2*c.bias + c.count - 1))
		}
		left = (guess + (miss ^ sign - sign)) & d.white
		row[x] = uint16(left)

		// A.6.1 and A.6.2.
		magnitude, bias, count := int(c.magnitude)+(mapped+1)>>1, int(c.bias)+miss, int(c.count)
		if k == 0 {
			magnitude = int(c.magnitude) + max(miss, -miss)
		}
		if count == d.reset {
			magnitude, bias, count = magnitude>>1, bias>>1, count>>1
		}
		under, over = negative(bias+count), negative(-bias)
		if correction := int(c.correction) + under - over; correction == int(int8(correction)) {
			c.correction = int8(correction)
		}
		count++
		bias += count&under - count&over
		c.magnitude, c.bias, c.count = int32(magnitude), int32(min(max(bias, 1-count), 0)), int32(count)
		c.order = int8(order(count, magnitude))
	}
	return x
}

// run decodes a run from x on (A.7.1) and the sample that interrupts it, and returns the position after them.
func (d *decoder) run(row []uint16, columns []column, x int) int {
	left := leftOf(row, columns, x)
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
	row[x] = uint16(d.interruption(left, int(columns[x].up)) & d.white)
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
	k := order(int(c.count), int(c.magnitude)+level*int(c.count>>1))
	mapped := d.golomb(k, d.limit-runOrders[d.runIndex]-1)
	odd := (mapped + level) & 1
	miss := (mapped + level + odd) / 2
	if (k != 0 || 2*c.bias >= c.count) == (odd == 1) {
		miss = -miss
	}
	c.bias -= int32(negative(miss))
	c.magnitude += int32(mapped+1-level) >> 1
	if int(c.count) == d.reset {
		c.magnitude, c.bias, c.count = c.magnitude>>1, c.bias>>1, c.count>>1
	}
	c.count++
	if left > up {
		return up - miss
	}
	return up + miss
}
