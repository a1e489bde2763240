package augment

import (
	"image"
	"math"
)

func rotate(img *image.Gray, strength float64, fill uint8) *image.Gray {
	sin, cos := math.Sincos(30 * strength * math.Pi / 180)
	x, y := float64(img.Rect.Dx())/2, float64(img.Rect.Dy())/2
	return warp(img, fill, axis{cos, -sin, x - cos*x + sin*y}, axis{sin, cos, y - sin*x - cos*y})
}

func shearX(img *image.Gray, strength float64, fill uint8) *image.Gray {
	return warp(img, fill, axis{1, 0.3 * strength, 0}, axis{0, 1, 0})
}

func shearY(img *image.Gray, strength float64, fill uint8) *image.Gray {
	return warp(img, fill, axis{1, 0, 0}, axis{0.3 * strength, 1, 0})
}

func translateX(img *image.Gray, strength float64, fill uint8) *image.Gray {
	return warp(img, fill, axis{1, 0, 0.45 * strength * float64(img.Rect.Dx())}, axis{0, 1, 0})
}

func translateY(img *image.Gray, strength float64, fill uint8) *image.Gray {
	return warp(img, fill, axis{1, 0, 0}, axis{0, 1, 0.45 * strength * float64(img.Rect.Dy())})
}

// Fraction bits: of a position, of the part of it that picks the taps, and of a tap.
const positionBits, phaseBits, tapBits = 32, 10, 14

// axis gives one coordinate in the source as perX*x + perY*y + offset.
type axis struct{ perX, perY, offset float64 }

// row returns, in fixed point, the coordinate for the centre of the first pixel of a row, and its step.
func (a axis) row(y int) (first, step int) {
	fixed := func(value float64) int { return int(math.Round(value * (1 << positionBits))) }
	return fixed(a.perX/2 + a.perY*(float64(y)+0.5) + a.offset), fixed(a.perX)
}

// cubicTaps is the Keys kernel with a = -1, which Pillow uses for transforms, though not for resizing.
// Each phase sums to exactly 1, so that a flat area keeps its level.
var cubicTaps = func() (taps [1 << phaseBits][4]int) {
	for phase := range taps {
		t := float64(phase) / (1 << phaseBits)
		u, tap := 1-t, func(weight float64) int { return int(math.Round(weight * (1 << tapBits))) }
		first, third, fourth := tap(-t*u*u), tap(1-u*u*(1+t)), tap(-u*t*t)
		taps[phase] = [4]int{first, 1<<tapBits - first - third - fourth, third, fourth}
	}
	return taps
}()

// border is how far the taps reach beyond the image.
const border = 2

// locate returns the first of the four pixels around a position, counted from the border, and the phase.
func locate(position int) (first, phase int) {
	rounded := (position + 1<<(positionBits-1) + 1<<(positionBits-phaseBits-1)) >> (positionBits - phaseBits)
	return rounded >> phaseBits, rounded & (1<<phaseBits - 1)
}

// warp overwrites img by bicubic samples of it, from where across and down send the centre of each pixel.
func warp(img *image.Gray, fill uint8, across, down axis) *image.Gray {
	width, height := img.Rect.Dx(), img.Rect.Dy()
	source, stride := bordered(img), width+2*border
	for row := range height {
		x, stepX := across.row(row)
		y, stepY := down.row(row)
		out := img.Pix[row*width:][:width]
		for i := 0; i < len(out); i, x, y = i+1, x+stepX, y+stepY {
			if uint(x>>positionBits) >= uint(width) || uint(y>>positionBits) >= uint(height) {
				out[i] = fill
				continue
			}
			left, phaseX := locate(x)
			top, phaseY := locate(y)
			at, h, v, sum := top*stride+left, &cubicTaps[phaseX], &cubicTaps[phaseY], 0
			// Shears and shifts stay on whole pixels along one axis.
			switch {
			case phaseY == 0:
				sum = dot(source[at+stride:], h) << tapBits
			case phaseX == 0:
				sum = (v[0]*int(source[at+1]) + v[1]*int(source[at+1+stride]) + v[2]*int(source[at+1+2*stride]) + v[3]*int(source[at+1+3*stride])) << tapBits
			default:
				sum = v[0]*dot(source[at:], h) + v[1]*dot(source[at+stride:], h) + v[2]*dot(source[at+2*stride:], h) + v[3]*dot(source[at+3*stride:], h)
			}
			out[i] = uint8(min(max(sum>>(2*tapBits), 0), 255))
		}
	}
	return img
}

func dot(pixels []uint8, taps *[4]int) int {
	return taps[3]*int(pixels[3]) + taps[2]*int(pixels[2]) + taps[1]*int(pixels[1]) + taps[0]*int(pixels[0])
}

// bordered copies the pixels of img, with its edges repeated all around.
func bordered(img *image.Gray) []uint8 {
	width, height := img.Rect.Dx(), img.Rect.Dy()
	pixels := make([]uint8, 0, (width+2*border)*(height+2*border))
	for y := -border; y < height+border; y++ {
		row := img.Pix[min(max(y, 0), height-1)*width:][:width]
		pixels = append(append(append(pixels, row[0], row[0]), row...), row[width-1], row[width-1])
	}
	return pixels
}
