package tone

import "github.com/currimae/currimae/dicomio/raster"

// FullRange returns the mapping that shows zero as black and the greatest value of bits as white.
func FullRange(channels, bits int) Mapping {
	if channels == 3 {
		return Mapping{Model: RGB, Bits: bits}
	}
	return Mapping{Bits: bits, Slope: 1, Window: Between(0, float64(int(1)<<bits-1))}
}

// ForPicture returns the mapping of a file that is not DICOM, which is FullRange but for one case.
// Detector values of up to 14 bits are often saved unscaled in 16, and would display nearly black.
// They are shown from their least to their greatest, as is a DICOM with no window.
func ForPicture(r *raster.Raster) Mapping {
	m := FullRange(r.Channels, r.Bits)
	if r.Bits != 16 || r.Channels != 1 {
		return m
	}
	var used uint32
	widened := true // from 8 bits, by repeating the byte
	eachSample(r, func(sample uint32) {
		used |= sample
		widened = widened && sample%0x101 == 0
	})
	if used < 1<<14 && !widened {
		m.Window = nil
	}
	return m
}
