package resample

// convolve is replaced by vector code where the processor has the instructions.
var convolve = convolvePortable

// convolvePortable writes one line of dst for each span of f, as the weighted sum of lines of src.
// Lines hold width bytes, a multiple of lanes, and the first of src is position f.start.
func convolvePortable(dst, src []byte, width int, f *filter) {
	weights := f.weights
	for line, s := range f.spans {
		for x := 0; x < width; x += 4 {
			const half = 1 << (precision - 1)
			var a, b, c, d int32 = half, half, half, half
			at := (s.first-f.start)*width + x
			for _, weight := range weights[:s.count] {
				pixels := src[at : at+4 : at+4]
				a += weight * int32(pixels[0])
				b += weight * int32(pixels[1])
				c += weight * int32(pixels[2])
				d += weight * int32(pixels[3])
				at += width
			}
			for i, sum := range [4]int32{a, b, c, d} {
				dst[line*width+x+i] = byte(min(max(sum>>precision, 0), 255))
			}
		}
		weights = weights[s.count:]
	}
}
