package augment

import (
	"image"
	"math"
	"slices"
)

// toLevel clips and truncates, as Pillow does.
func toLevel(value float64) uint8 { return uint8(min(max(value, 0), 255)) }

func mapLevels(img *image.Gray, fn func(level int) float64) *image.Gray {
	var table [256]uint8
	for level := range table {
		table[level] = toLevel(fn(level))
	}
	for i, level := range img.Pix {
		img.Pix[i] = table[level]
	}
	return img
}

func autoContrast(img *image.Gray, _ float64, _ uint8) *image.Gray {
	low, high := int(slices.Min(img.Pix)), int(slices.Max(img.Pix))
	if low == high {
		return img
	}
	return mapLevels(img, func(v int) float64 { return float64(255*(v-low)) / float64(high-low) })
}

func equalize(img *image.Gray, _ float64, _ uint8) *image.Gray {
	var below [257]int
	for _, level := range img.Pix {
		below[int(level)+1]++
	}
	for level := range 256 {
		below[level+1] += below[level]
	}
	step := below[slices.Max(img.Pix)] / 255
	if step == 0 {
		return img
	}
	return mapLevels(img, func(v int) float64 { return float64((step/2 + below[v]) / step) })
}

func invert(img *image.Gray, _ float64, _ uint8) *image.Gray {
	return mapLevels(img, func(v int) float64 { return float64(255 - v) })
}

func posterize(img *image.Gray, strength float64, _ uint8) *image.Gray {
	dropped := 4 + int(4*math.Abs(strength))
	return mapLevels(img, func(v int) float64 { return float64(v >> dropped << dropped) })
}

func solarize(img *image.Gray, strength float64, _ uint8) *image.Gray {
	return mapLevels(img, func(v int) float64 {
		if v >= 256-int(256*math.Abs(strength)) {
			v = 255 - v
		}
		return float64(v)
	})
}

func solarizeAdd(img *image.Gray, strength float64, _ uint8) *image.Gray {
	return mapLevels(img, func(v int) float64 {
		if v < 128 {
			v += int(110 * math.Abs(strength))
		}
		return float64(v)
	})
}

// enhance moves a level away from base, or towards it when strength is negative.
func enhance(base float64, level int, strength float64) float64 {
	return base + (1+0.9*strength)*(float64(level)-base)
}

// colour changes saturation, which a grey image lacks. It keeps its place so that the others keep their odds.
func colour(img *image.Gray, _ float64, _ uint8) *image.Gray { return img }

func contrast(img *image.Gray, strength float64, _ uint8) *image.Gray {
	sum := 0
	for _, level := range img.Pix {
		sum += int(level)
	}
	mean := math.Round(float64(sum) / float64(len(img.Pix)))
	return mapLevels(img, func(v int) float64 { return enhance(mean, v, strength) })
}

func brightness(img *image.Gray, strength float64, _ uint8) *image.Gray {
	return mapLevels(img, func(v int) float64 { return enhance(0, v, strength) })
}

func sharpness(img *image.Gray, strength float64, _ uint8) *image.Gray {
	source, width := slices.Clone(img.Pix), img.Stride
	for y := 1; y < img.Rect.Dy()-1; y++ {
		for i := y*width + 1; i < (y+1)*width-1; i++ {
			sum := 4 * int(source[i])
			for _, row := range [...]int{i - width, i, i + width} {
				sum += int(source[row-1]) + int(source[row]) + int(source[row+1])
			}
			img.Pix[i] = toLevel(enhance(math.Round(float64(sum)/13), int(source[i]), strength))
		}
	}
	return img
}
