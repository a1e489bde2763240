package tone

import (
	"math"

	"github.com/currimae/currimae/dicomio/raster"
)

// A codec that shrinks a frame averages samples before they are mapped, where a resize of the
// display image averages after. The two agree only while the mapping is a straight line.

// LevelsPerStep is the change in the displayed level from one stored value to the next.
// It is infinite where the mapping is no straight line.
func (m *Mapping) LevelsPerStep() float64 {
	if !m.isLinear() {
		return math.Inf(1)
	}
	return 255 * math.Abs(m.share(1)-m.share(0))
}

// IsPlain reports whether the mapping shows each 8-bit value as that level, or as its negative.
func (m *Mapping) IsPlain() bool {
	const tolerance = 1e-6
	return m.Bits == 8 && !m.Signed && math.Abs(m.LevelsPerStep()-1) < tolerance && math.Abs(m.share(127.5)-0.5) < tolerance
}

// Unclipped reports whether next to nothing of a reduced frame comes near a value at which the
// window clips, or reaches an end of the stored range, at which the codec has clipped it.
func (m *Mapping) Unclipped(r *raster.Raster) bool {
	const (
		margin  = 1.0 / 16 // of the window: room for the detail that the reduction has averaged away
		allowed = 1e-4     // of the pixels
	)
	low, high := m.StoredRange()
	darkest, brightest := m.share(float64(low)), m.share(float64(high))
	darkest, brightest = min(darkest, brightest), max(darkest, brightest)
	risky := make([]bool, 1<<(8*r.Bytes))
	for sample := range min(1<<m.Bits, len(risky)) {
		stored := m.Stored(uint32(sample))
		share := m.share(float64(stored))
		risky[sample] = stored == low || stored == high ||
			(darkest < -0.5/255 && share < margin) || (brightest > 1+0.5/255 && share > 1-margin)
	}
	count, mask := 0, uint32(1)<<m.Bits-1
	for y := range r.Size.Y {
		row := r.Row(y)
		for x := range r.Size.X {
			if risky[r.Sample(row, x)&mask] {
				count++
			}
		}
	}
	return float64(count) <= allowed*float64(r.Samples())
}
