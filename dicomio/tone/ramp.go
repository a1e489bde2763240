package tone

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/currimae/currimae/dicomio/raster"
)

// ramp is a linear window over 16-bit samples, which vector instructions apply faster than a table.
type ramp struct {
	// mask keeps the stored bits, and flipping sign makes a signed value count from its least.
	mask, sign    uint16
	scale, offset float32
}

// rampVector maps some leading samples and returns their number. It is nil on other processors.
var rampVector func(line *ramp, dst, samples []byte) int

// apply maps as many leading samples as it can, none if line is nil, and returns their number.
func (line *ramp) apply(dst, samples []byte) int {
	if line == nil {
		return 0
	}
	return rampVector(line, dst, samples)
}

var everySample = sync.OnceValue(func() (samples []byte) {
	for sample := range 1 << 16 {
		samples = binary.LittleEndian.AppendUint16(samples, uint16(sample))
	}
	return samples
})

// rampFor returns a ramp that equals table at every sample, or nil. So the result never depends on the processor.
func (m *Mapping) rampFor(r *raster.Raster, table []byte) *ramp {
	if rampVector == nil || !m.isLinear() {
		return nil
	}
	low, _ := m.StoredRange()
	first := m.share(float64(low) - r.Bias)
	step := m.share(float64(low+1)-r.Bias) - first
	line := &ramp{mask: uint16(1<<m.Bits - 1), sign: uint16(-low), scale: float32(255 * step), offset: float32(255 * first)}
	levels := make([]byte, len(table))
	line.apply(levels, everySample())
	if !bytes.Equal(levels, table) {
		return nil
	}
	return line
}

// isLinear reports whether the level is a straight line over the stored value, until it is clamped.
func (m *Mapping) isLinear() bool {
	if m.Model != Grey || m.Shift != 0 || m.Modality != nil || m.VOI != nil || m.Window == nil {
		return false
	}
	_, extent := m.Window.line()
	return m.Window.Function != Sigmoid && extent > 0
}
