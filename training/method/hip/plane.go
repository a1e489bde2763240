package hip

import (
	"image"
	"math"
	"slices"
)

// plane is a square picture with levels from 0 to 1.
type plane struct {
	size   int
	levels []float32
}

func clamp(level float32) float32 { return min(max(level, 0), 1) }

func (p plane) grey() *image.Gray {
	grey := image.NewGray(image.Rect(0, 0, p.size, p.size))
	for i, level := range p.levels {
		grey.Pix[i] = uint8(255*clamp(level) + 0.5)
	}
	return grey
}

func (p plane) scale(factor, offset float64) {
	if factor == 1 && offset == 0 {
		return
	}
	for i, level := range p.levels {
		p.levels[i] = clamp(float32(factor)*level + float32(offset))
	}
}

// contrast scales the distance from the mean level.
func (p plane) contrast(factor float64) {
	var sum float64
	for _, level := range p.levels {
		sum += float64(level)
	}
	p.scale(factor, (1-factor)*sum/float64(len(p.levels)))
}

func (p plane) autocontrast() {
	if least, most := float64(slices.Min(p.levels)), float64(slices.Max(p.levels)); most > least {
		p.scale(1/(most-least), -least/(most-least))
	}
}

// sharpen doubles the distance from a smoothed copy, in which a pixel weighs 5 and its neighbours 1. The border stays.
func (p plane) sharpen() {
	sums := p.filtered(1, 1)
	for y := 1; y < p.size-1; y++ {
		for i := y*p.size + 1; i < (y+1)*p.size-1; i++ {
			p.levels[i] = clamp(2*p.levels[i] - (sums[i]+4*p.levels[i])/13)
		}
	}
}

func (p plane) blur(sigma float64) {
	side := math.Exp(-0.5 / (sigma * sigma))
	copy(p.levels, p.filtered(float32(side/(1+2*side)), float32(1/(1+2*side))))
}

// filtered applies the kernel {side, centre, side} along both axes, with the image mirrored beyond its border.
func (p plane) filtered(side, centre float32) []float32 {
	around := func(i int) (before, after int) { return max(i-1, 1-i), min(i+1, 2*p.size-3-i) }
	out, line := make([]float32, len(p.levels)), make([]float32, p.size)
	for y := range p.size {
		above, below := around(y)
		for x := range line {
			line[x] = centre*p.levels[y*p.size+x] + side*(p.levels[above*p.size+x]+p.levels[below*p.size+x])
		}
		for x := range line {
			left, right := around(x)
			out[y*p.size+x] = centre*line[x] + side*(line[left]+line[right])
		}
	}
	return out
}
