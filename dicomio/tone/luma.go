package tone

// The BT.601 weights, with Pillow's 16 fraction bits.
const redWeight, greenWeight, blueWeight = 19595, 38470, 7471

// lumaVector converts some leading pixels and returns their number. Vector code replaces it where it can.
var lumaVector = func(_, _ []byte) int { return 0 }

// luma turns pixels of three bytes into grey, rounded as Pillow does.
func luma(dst, rgb []byte) {
	for i := lumaVector(dst, rgb); i < len(dst); i++ {
		pixel := rgb[3*i : 3*i+3 : 3*i+3]
		dst[i] = byte((redWeight*int(pixel[0]) + greenWeight*int(pixel[1]) + blueWeight*int(pixel[2]) + 1<<15) >> 16)
	}
}
