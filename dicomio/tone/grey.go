package tone

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/currimae/currimae/dicomio/raster"
)

// Rows fills dst with the displayed pixels of row y, from column x on. It is safe for concurrent use.
type Rows func(dst []byte, x, y int)

// Grey returns the rows of r in grey. Colour becomes its BT.601 luma, rounded as Pillow does.
func (m Mapping) Grey(r *raster.Raster) Rows {
	if m.Model == Grey {
		return m.greyRows(r)
	}
	if m.showsAsStored(r) {
		return func(dst []byte, x, y int) { luma(dst, r.Row(y)[3*x:]) }
	}
	colours, buffers := m.RGB(r), &sync.Pool{New: func() any { return new(make([]byte, 3*r.Size.X)) }}
	return func(dst []byte, x, y int) {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		rgb := (*buffer)[:3*len(dst)]
		colours(rgb, x, y)
		luma(dst, rgb)
	}
}

// share is the whole grey pipeline, short of clamping. It needs a VOI or a Window.
func (m *Mapping) share(stored float64) (share float64) {
	if value := m.Rescaled(stored); m.VOI != nil {
		share = m.VOI.share(value)
	} else {
		share = m.Window.share(value)
	}
	if m.Invert {
		return 1 - share
	}
	return share
}

func (m *Mapping) greyRows(r *raster.Raster) Rows {
	if m.VOI == nil && m.Window == nil {
		m.Window = Between(m.frameRange(r))
	}
	if r.Bytes > 2 || m.Bits > 16 {
		return func(dst []byte, x, y int) {
			row := r.Row(y)
			for i := range dst {
				dst[i] = level(m.share(float64(m.Stored(r.Sample(row, x+i)))))
			}
		}
	}
	table := m.table(r)
	if r.Bytes == 1 {
		return byteRows(r, (*[1 << 8]byte)(table))
	}
	wide, line := (*[1 << 16]byte)(table), m.rampFor(r, table)
	return func(dst []byte, x, y int) {
		samples := r.Row(y)[2*x:]
		for i := line.apply(dst, samples); i < len(dst); i++ {
			dst[i] = wide[binary.LittleEndian.Uint16(samples[2*i:])]
		}
	}
}

// table returns the level of every sample that r can hold.
func (m *Mapping) table(r *raster.Raster) []byte {
	table := make([]byte, 1<<(8*r.Bytes))
	period := min(1<<(m.Bits+m.Shift), len(table))
	for sample := range period {
		table[sample] = level(m.share(float64(m.Stored(uint32(sample))) - r.Bias))
	}
	for ; period < len(table); period *= 2 {
		copy(table[period:], table[:period])
	}
	return table
}

func byteRows(r *raster.Raster, table *[1 << 8]byte) Rows {
	for sample, shown := range table {
		if int(shown) != sample {
			return func(dst []byte, x, y int) {
				for i, sample := range r.Row(y)[x:][:len(dst)] {
					dst[i] = table[sample]
				}
			}
		}
	}
	return copiedRows(r)
}

func copiedRows(r *raster.Raster) Rows {
	return func(dst []byte, x, y int) { copy(dst, r.Row(y)[x*r.Channels:]) }
}

// frameRange returns the extremes of the frame's modality values, without its padding (PS3.3 C.7.5.1.1.2).
func (m *Mapping) frameRange(r *raster.Raster) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	eachSample(r, func(sample uint32) {
		if stored := m.Stored(sample); len(m.Padding) == 0 || stored < m.Padding[0] || stored > m.Padding[1] {
			value := m.Rescaled(float64(stored))
			low, high = min(low, value), max(high, value)
		}
	})
	if low > high {
		return math.MaxFloat32, math.MaxFloat32 // all is padding, and lies below the window
	}
	return low, high
}

// eachSample calls visit at least once for each value that occurs in a grey raster.
func eachSample(r *raster.Raster, visit func(sample uint32)) {
	var seen [1 << 16]bool
	for y := range r.Size.Y {
		switch row := r.Row(y); r.Bytes {
		case 1:
			for _, sample := range row {
				seen[sample] = true
			}
		case 2:
			for ; len(row) >= 2; row = row[2:] {
				seen[binary.LittleEndian.Uint16(row)] = true
			}
		default:
			for x := range r.Size.X {
				visit(r.Sample(row, x))
			}
		}
	}
	for sample, occurs := range &seen {
		if occurs {
			visit(uint32(sample))
		}
	}
}

// Confine clamps what a lossy codec of higher precision has pushed outside the stored bits.
// Cutting such a sample to those bits would turn a little more than white into black.
func (m *Mapping) Confine(r *raster.Raster) {
	if !r.Lossy || r.Bits <= m.Bits || m.Shift != 0 || r.Signed != m.Signed {
		return
	}
	low, high := m.StoredRange()
	whole := Mapping{Bits: r.Bits, Signed: r.Signed}
	for y := range r.Size.Y {
		row := r.Row(y)
		for i := range r.Size.X * r.Channels {
			r.Set(row, i, uint16(min(max(whole.Stored(r.Sample(row, i)), low), high)))
		}
	}
}
