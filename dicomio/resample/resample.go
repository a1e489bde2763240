// Package resample resizes grey images exactly as Pillow's BICUBIC filter does.
package resample

import (
	"image"
	"math"
)

const precision = 22

// Resize scales src, or the part of it that a SubImage names, to size.
func Resize(src *image.Gray, size image.Point) *image.Gray {
	w, h := src.Rect.Dx(), src.Rect.Dy()
	wide := make([]byte, size.X*h)
	pass(wide, 1, size.X, src.Pix, 1, src.Stride, w, size.X, h)
	dst := image.NewGray(image.Rectangle{Max: size})
	pass(dst.Pix, size.X, 1, wide, size.X, 1, h, size.Y, size.X)
	return dst
}

func pass(dst []byte, dstStep, dstLine int, src []byte, srcStep, srcLine, in, out, lines int) {
	scale := float64(in) / float64(out)
	stretch := max(scale, 1)
	for i := range out {
		centre := (float64(i) + 0.5) * scale
		first, end := max(int(centre-2*stretch+0.5), 0), min(int(centre+2*stretch+0.5), in)
		exact, total := make([]float64, end-first), 0.0
		for k := range exact {
			exact[k] = keys((float64(first+k) - centre + 0.5) * (1 / stretch))
			total += exact[k]
		}
		weights := make([]int32, len(exact))
		for k, w := range exact {
			weights[k] = int32(math.Round(w / total * (1 << precision)))
		}
		for line := range lines {
			sum := int32(1 << (precision - 1))
			for k, w := range weights {
				sum += w * int32(src[line*srcLine+(first+k)*srcStep])
			}
			dst[line*dstLine+i*dstStep] = byte(min(max(sum>>precision, 0), 255))
		}
	}
}

func keys(x float64) float64 {
	switch x = math.Abs(x); {
	case x < 1:
		return (1.5*x-2.5)*x*x + 1
	case x < 2:
		return (((x-5)*x+8)*x - 4) * -0.5
	}
	return 0
}
