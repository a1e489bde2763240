package jpeghuffman

import "math"

// block holds 8 x 8 coefficients or samples, row by row.
type block [64]float64

// zigzag gives the place in a block of each coefficient in coded order (T.81 figure A.6).
var zigzag = func() (order []int) {
	for diagonal := range 15 {
		for step := range diagonal + 1 {
			x, y := step, diagonal-step
			if diagonal%2 == 1 {
				x, y = y, x
			}
			if x < 8 && y < 8 {
				order = append(order, 8*y+x)
			}
		}
	}
	return order
}()

// cosines holds one row for each frequency of the inverse transform (T.81 A.3.3).
var cosines = func() (basis [8][8]float64) {
	for frequency := range basis {
		for x := range 8 {
			basis[frequency][x] = math.Cos(float64((2*x+1)*frequency)*math.Pi/16) / 2
			if frequency == 0 {
				basis[0][x] /= math.Sqrt2
			}
		}
	}
	return basis
}()

// sequentialScan follows T.81 F.2 for one component. It ignores the spectral range in the
// scan's header, which can only be the whole block and which old encoders left at zero.
func (d *decoder) sequentialScan(s *scan) error {
	slot := d.stream.Components[0].Quantiser
	if slot > 3 || d.quantisers[slot] == nil || s.ac[0] == nil {
		return errHeader
	}
	d.dst.Lossy = true
	size, steps := d.dst.Size, d.quantisers[slot]
	across, down := (size.X+7)/8, (size.Y+7)/8
	middle, white := float64(int(1)<<(d.dst.Bits-1)), float64(int(1)<<d.dst.Bits-1)
	dc := 0
	return s.eachUnit(across*down, d.interval, func(unit int, restarted bool) {
		if restarted {
			dc = 0
		}
		dc += s.bits.difference(s.dc[0])
		b := block{float64(dc) * steps[0]}
		b.readAC(&s.bits, s.ac[0], steps)
		b.invertRows()
		b.invertRows()
		left, top := unit%across*8, unit/across*8
		for y := range min(8, size.Y-top) {
			row := d.dst.Row(top + y)
			for x := range min(8, size.X-left) {
				d.dst.Set(row, left+x, uint16(min(max(b[8*y+x]+middle+0.5, 0), white)))
			}
		}
	})
}

// readAC follows T.81 F.2.2.2.
func (b *block) readAC(bits *bitReader, t *table, steps []float64) {
	for k := 1; k < len(b); k++ {
		window := bits.window()
		symbol, length := t.symbol(window)
		zeros, size := int(symbol>>4), int(symbol&15)
		bits.position += length + size
		if length > 0 && size == 0 && zeros < 15 {
			return
		}
		if k += zeros; length == 0 || k >= len(b) {
			bits.damaged = true
			return
		}
		b[zigzag[k]] = float64(extend(window<<length, size)) * steps[k]
	}
}

// invertRows transforms each row and writes it as a column, so that two calls do both directions.
func (b *block) invertRows() {
	var out block
	for i, coefficient := range b {
		if coefficient != 0 {
			for x, cosine := range &cosines[i%8] {
				out[8*x+i/8] += coefficient * cosine
			}
		}
	}
	*b = out
}
