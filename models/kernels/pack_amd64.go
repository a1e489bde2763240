//go:build goexperiment.simd

package kernels

import "simd/archsimd"

// words is the number of 32-bit words that hold depth values. As bfloat16, value i shares one with value i+words.
func words(depth int, paired bool) int {
	if paired {
		return ceilDiv(depth, 2)
	}
	return depth
}

// panelStep is odd in rows, which keeps the panels from competing for the same sets of the cache.
func panelStep(height int) int { return (height | 1) * tileCols }

// pack copies m, which is depth by cols, into panels of tileCols columns, each with its rows end to end.
func (s *Scratch) pack(into *[]float32, m Matrix, depth, cols int, paired bool) []float32 {
	height := words(depth, paired)
	panel := panelStep(height)
	packed := grown(into, ceilDiv(cols, tileCols)*panel)
	if m.ColStep == 1 {
		for row := range height {
			to, low := packed[row*tileCols:], m.Data[row*m.RowStep:][:cols]
			m.prefetchRow(row+tileRows, cols)
			switch {
			case !paired:
				spreadRow(to, panel, low)
			case row+height < depth:
				m.prefetchRow(row+height+tileRows, cols)
				pairRow(to, panel, low, m.Data[(row+height)*m.RowStep:][:cols])
			default:
				pairRow(to, panel, low, nil)
			}
		}
		return packed
	}
	for col := 0; col < cols; col += Lanes {
		lines, count := m.from(0, col).Transposed(), min(Lanes, cols-col)
		if paired {
			lines = pairRows(&s.staged, lines, count, depth)
		}
		transpose(Rows(packed[col/tileCols*panel+col%tileCols:], tileCols), lines, count, height)
	}
	return packed
}

// spreadRow copies each tileCols values of row to a place step values after the last.
func spreadRow(to []float32, step int, row []float32) {
	at := 0
	for ; len(row) >= tileCols; at, row = at+step, row[tileCols:] {
		part := to[at : at+tileCols]
		archsimd.LoadFloat32x16(row).Store(part)
		archsimd.LoadFloat32x16(row[Lanes:]).Store(part[Lanes:])
	}
	if len(row) > 0 {
		copy(to[at:], row)
	}
}

// pairRow is spreadRow for two rows, rounded to bfloat16. Zeros make up for what high is short of low.
func pairRow(to []float32, step int, low, high []float32) {
	half, upper := archsimd.BroadcastUint32x16(0x8000), archsimd.BroadcastUint32x16(0xffff0000)
	for at, i := 0, 0; i < len(low); at, i = at+step, i+tileCols {
		var low0, low1, high0, high1 vector
		if i+tileCols <= len(high) {
			l, h := low[i:i+tileCols], high[i:i+tileCols]
			low0, low1 = archsimd.LoadFloat32x16(l), archsimd.LoadFloat32x16(l[Lanes:])
			high0, high1 = archsimd.LoadFloat32x16(h), archsimd.LoadFloat32x16(h[Lanes:])
		} else {
			low0, low1, high0, high1 = loadPart(low, i), loadPart(low, i+Lanes), loadPart(high, i), loadPart(high, i+Lanes)
		}
		part := to[at : at+tileCols]
		low0.ToBits().Add(half).ShiftAllRight(16).Or(high0.ToBits().Add(half).And(upper)).BitsToFloat32().Store(part)
		low1.ToBits().Add(half).ShiftAllRight(16).Or(high1.ToBits().Add(half).And(upper)).BitsToFloat32().Store(part[Lanes:])
	}
}

// pairRows rounds the rows of m to bfloat16, which halves their length.
func pairRows(into *[]float32, m Matrix, rows, depth int) Matrix {
	length := words(depth, true)
	step := ceilDiv(length, tileCols) * tileCols
	pairs := grown(into, rows*step)
	for row := range rows {
		values := m.Data[row*m.RowStep:][:depth]
		m.prefetchRow(row+rows, depth)
		pairRow(pairs[row*step:], tileCols, values[:length], values[length:])
	}
	return Rows(pairs, step)
}

// transpose makes the columns of from, which has at most Lanes rows, the rows of to. It fills Lanes columns.
func transpose(to, from Matrix, rows, cols int) {
	for col := 0; col < cols; col += Lanes {
		if rows == Lanes && col+Lanes <= cols {
			transposeBlock(to.from(col, 0), from.from(0, col))
			continue
		}
		var block [Lanes * Lanes]float32
		width := min(Lanes, cols-col)
		for row := range rows {
			loadPart(from.Data[row*from.RowStep+col:][:width], 0).Store(block[row*Lanes:])
		}
		transposeBlock(Rows(block[:], Lanes), Rows(block[:], Lanes))
		for row := range width {
			archsimd.LoadFloat32x16(block[row*Lanes:]).Store(to.Data[(col+row)*to.RowStep:])
		}
	}
}

var (
	firstHalves  = [Lanes]uint32{0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23}
	secondHalves = [Lanes]uint32{8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31}
)

// transposeBlock shuffles Lanes rows as a deck of cards, four times over.
func transposeBlock(to, from Matrix) {
	var between [Lanes * Lanes]float32
	shuffleTwice(between[:], Lanes, from.Data, from.RowStep)
	shuffleTwice(to.Data, to.RowStep, between[:], Lanes)
}

func shuffleTwice(to []float32, toStep int, from []float32, fromStep int) {
	first, second := archsimd.LoadUint32x16Array(&firstHalves), archsimd.LoadUint32x16Array(&secondHalves)
	for i := range 4 {
		a, b := archsimd.LoadFloat32x16(from[i*fromStep:]), archsimd.LoadFloat32x16(from[(i+4)*fromStep:])
		c, d := archsimd.LoadFloat32x16(from[(i+8)*fromStep:]), archsimd.LoadFloat32x16(from[(i+12)*fromStep:])
		a, b, c, d = a.ConcatPermute(c, first), b.ConcatPermute(d, first), a.ConcatPermute(c, second), b.ConcatPermute(d, second)
		a.ConcatPermute(b, first).Store(to[4*i*toStep:])
		a.ConcatPermute(b, second).Store(to[(4*i+1)*toStep:])
		c.ConcatPermute(d, first).Store(to[(4*i+2)*toStep:])
		c.ConcatPermute(d, second).Store(to[(4*i+3)*toStep:])
	}
}
