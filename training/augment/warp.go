package augment

import (
	"image"
	"math"
)

func rotate(img *image.Gray, strength float64, fill uint8) *image.Gray {
	sin, cos := math.Sincos(30 * strength * math.Pi / 180)
	centreX, centreY := float64(img.Rect.Dx())/2, float64(img.Rect.Dy())/2
	return warp(img, fill, func(x, y float64) (float64, float64) {
		x, y = x-centreX, y-centreY
		return centreX + cos*x - sin*y, centreY + sin*x + cos*y
	})
}

func shearX(img *image.Gray, strength float64, fill uint8) *image.Gray {
	return warp(img, fill, func(x, y float64) (float64, float64) { return x + 0.3*strength*y, y })
}

func shearY(img *image.Gray, strength float64, fill uint8) *image.Gray {
	return warp(img, fill, func(x, y float64) (float64, float64) { return x, y + 0.3*strength*x })
}

func translateX(img *image.Gray, strength float64, fill uint8) *image.Gray {
	return warp(img, fill, func(x, y float64) (float64, float64) { return x + 0.45*strength*float64(img.Rect.Dx()), y })
}

func translateY(img *image.Gray, strength float64, fill uint8) *image.Gray {
	return warp(img, fill, func(x, y float64) (float64, float64) { return x, y + 0.45*strength*float64(img.Rect.Dy()) })
}

// warp samples img bicubically where source sends the centre of each pixel.
func warp(img *image.Gray, fill uint8, source func(x, y float64) (float64, float64)) *image.Gray {
	out := image.NewGray(img.Rect)
	width, height := img.Rect.Dx(), img.Rect.Dy()
	for i := range out.Pix {
		x, y := source(float64(i%width)+0.5, float64(i/width)+0.5)
		if x < 0 || y < 0 || x >= float64(width) || y >= float64(height) {
			out.Pix[i] = fill
			continue
		}
		columns, across := cubicTaps(x, width)
		rows, down := cubicTaps(y, height)
		var sum float64
		for j, row := range rows {
			for k, column := range columns {
				sum += down[j] * across[k] * float64(img.Pix[row*width+column])
			}
		}
		out.Pix[i] = toLevel(sum + 1e-6) // weights that sum to just under 1 must not darken a flat area
	}
	return out
}

// cubicTaps is the Keys kernel with a = -1, which Pillow uses for transforms, though not for resizing.
func cubicTaps(position float64, length int) (places [4]int, weights [4]float64) {
	left := math.Floor(position - 0.5)
	t := position - 0.5 - left
	for k := range places {
		places[k] = min(max(int(left)-1+k, 0), length-1)
	}
	u := 1 - t
	return places, [4]float64{-t * u * u, 1 - t*t*(1+u), 1 - u*u*(1+t), -u * t * t}
}
