package tone

import "github.com/currimae/currimae/dicomio/raster"

// RGB returns the rows of a colour raster, with three bytes a pixel.
func (m Mapping) RGB(r *raster.Raster) Rows {
	if m.Model == Palette {
		return m.paletteRows(r)
	}
	if m.showsAsStored(r) {
		return copiedRows(r)
	}
	m.Bits = min(m.Bits, r.Bits)
	white := float64(int(1)<<m.Bits - 1)
	neutral := float64(int(1)<<(m.Bits-1)) / white
	return func(dst []byte, x, y int) {
		row := r.Row(y)
		for i := 0; i < len(dst); i += 3 {
			var c [3]float64
			for channel := range c {
				c[channel] = float64(m.Stored(r.Sample(row, 3*x+i+channel))) / white
			}
			if m.Model == YBR { // the inverse of PS3.3 C.7.6.3.1.2
				luma, blue, red := c[0], c[1]-neutral, c[2]-neutral
				c = [3]float64{luma + 1.402*red, luma - (0.114*1.772*blue+0.299*1.402*red)/0.587, luma + 1.772*blue}
			}
			dst[i], dst[i+1], dst[i+2] = level(c[0]), level(c[1]), level(c[2])
		}
	}
}

func (m *Mapping) showsAsStored(r *raster.Raster) bool {
	return m.Model == RGB && r.Bytes == 1 && min(m.Bits, r.Bits) == 8
}

// paletteRows follows PS3.3 C.7.6.3.1.5.
func (m *Mapping) paletteRows(r *raster.Raster) Rows {
	table := make([][3]byte, 1<<(8*r.Bytes))
	for sample := range table {
		for channel := range m.Colours {
			table[sample][channel] = level(m.Colours[channel].share(float64(m.Stored(uint32(sample)))))
		}
	}
	return func(dst []byte, x, y int) {
		row := r.Row(y)
		for i := range len(dst) / 3 {
			copy(dst[3*i:], table[r.Sample(row, x+i)][:])
		}
	}
}
