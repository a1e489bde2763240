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

// Clipping measures how much of a reduced frame was clipped, or will be. Up to 1 is next to nothing.
func (m *Mapping) Clipping(r *raster.Raster) float64 {
	const (
		// margin is a share of the window: room for the detail that the reduction has averaged away.
		margin = 1.0 / 16
		// One pixel in 1,000 may lie at an end of the stored range, where the codec cuts the wavelet's
		// overshoot. One in 20,000 may come near a clipping window, behind which anything can hide.
		costAtEnd, costNearClip = 1000, 20000
	)
	low, high := m.StoredRange()
	darkest, brightest := m.share(float64(low)), m.share(float64(high))
	darkest, brightest = min(darkest, brightest), max(darkest, brightest)
	costs := make([]uint16, 1<<m.Bits)
	for sample := range costs {
		stored := m.Stored(uint32(sample))
		if share := m.share(float64(stored)); (darkest < -0.5/255 && share < margin) || (brightest > 1+0.5/255 && share > 1-margin) {
			costs[sample] = costNearClip
		} else if stored == low || stored == high {
			costs[sample] = costAtEnd
		}
	}
	total := 0
	for y := range r.Size.Y {
		row := r.Row(y)
		for x := range r.Size.X {
			total += int(costs[int(r.Sample(row, x))&(len(costs)-1)])
		}
	}
	return float64(total) / float64(r.Samples())
}
