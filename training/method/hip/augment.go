package hip

import (
	"image"
	"math"
	"math/rand/v2"
)

// augmentation is one draw of the changes that fine-tuning makes to a hip. There is no flip, as every hip faces one way.
type augmentation struct {
	// Rotation and Shear are in degrees, and Shift in pixels.
	Rotation, Scale, Shear float64
	Shift                  image.Point
	Sharpen, Autocontrast  bool
	// Blur is the deviation of a Gaussian, or 0.
	Blur                 float64
	Brightness, Contrast float64
	ContrastFirst        bool
	Noise                float64
	Erased               image.Rectangle
}

// augment gives bytes, as all inputs are, so the noise ends at black and at white.
func augment(crop *image.Gray, rng *rand.Rand) *image.Gray {
	size := crop.Rect.Dx()
	return plane{size, drawAugmentation(size, rng).apply(crop, rng)}.grey()
}

func drawAugmentation(size int, rng *rand.Rand) augmentation {
	between := func(low, high float64) float64 { return low + (high-low)*rng.Float64() }
	shift := func() int { return int(math.Round(between(-0.05, 0.05) * float64(size))) }
	a := augmentation{
		Rotation: between(-10, 10), Shift: image.Pt(shift(), shift()), Scale: between(0.95, 1.05), Shear: between(-5, 5),
		Sharpen: rng.Float64() < 0.15, Autocontrast: rng.Float64() < 0.15, Brightness: 1, Contrast: 1, Noise: 0.01,
	}
	if rng.Float64() < 0.2 {
		a.Blur = between(0.1, 2)
	}
	if rng.Float64() < 0.5 {
		a.Brightness, a.Contrast, a.ContrastFirst = between(0.8, 1.2), between(0.8, 1.2), rng.IntN(2) == 0
	}
	if rng.Float64() < 0.3 { // no such box is wider than 58% of the image, so the first always fits
		area, aspect := between(0.02, 0.1)*float64(size*size), math.Exp(between(math.Log(0.3), math.Log(3.3)))
		box := image.Rect(0, 0, int(math.Round(math.Sqrt(area/aspect))), int(math.Round(math.Sqrt(area*aspect))))
		a.Erased = box.Add(image.Pt(rng.IntN(size-box.Dx()+1), rng.IntN(size-box.Dy()+1)))
	}
	return a
}

// apply returns the changed levels, which only the noise takes outside 0..1. Each step is torchvision's.
func (a augmentation) apply(crop *image.Gray, rng *rand.Rand) []float32 {
	p := a.warp(crop)
	if a.Sharpen {
		p.sharpen()
	}
	if a.Autocontrast {
		p.autocontrast()
	}
	if a.Blur > 0 {
		p.blur(a.Blur)
	}
	if a.ContrastFirst {
		p.contrast(a.Contrast)
	}
	p.scale(a.Brightness, 0)
	if !a.ContrastFirst {
		p.contrast(a.Contrast)
	}
	for i := range p.levels {
		p.levels[i] += float32(a.Noise * rng.NormFloat64())
	}
	for y := a.Erased.Min.Y; y < a.Erased.Max.Y; y++ {
		clear(p.levels[y*p.size+a.Erased.Min.X:][:a.Erased.Dx()])
	}
	return p.levels
}

// warp rotates, and then shears, scales and shifts. Both take the nearest pixel, so one look-up does for the two.
func (a augmentation) warp(crop *image.Gray) plane {
	size := crop.Rect.Dx()
	sin, cos := math.Sincos(a.Rotation * math.Pi / 180)
	shear, shrink, middle := math.Tan(a.Shear*math.Pi/180), 1/a.Scale, float64(size-1)/2
	nearest := func(fromMiddle float64) (float64, bool) {
		pixel := math.RoundToEven(fromMiddle + middle)
		return pixel, pixel >= 0 && pixel < float64(size)
	}
	p := plane{size, make([]float32, size*size)}
	for row := range size {
		y := float64(row-a.Shift.Y) - middle
		v, rowInside := nearest(y * shrink)
		for column := 0; column < size && rowInside; column++ {
			u, inside := nearest((float64(column-a.Shift.X) - middle + shear*y) * shrink)
			across, insideAcross := nearest(cos*(u-middle) - sin*(v-middle))
			down, insideDown := nearest(sin*(u-middle) + cos*(v-middle))
			if inside && insideAcross && insideDown {
				p.levels[row*size+column] = float32(crop.Pix[int(down)*crop.Stride+int(across)]) / 255
			}
		}
	}
	return p
}
