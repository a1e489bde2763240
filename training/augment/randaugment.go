package augment

import (
	"image"
	"math"
	"math/rand/v2"
)

const maxMagnitude = 10

// operation changes an image, whose rows have no padding, at a strength from -1 to 1.
// Operations without a direction use its absolute value. fill is the level for pixels from outside the image.
type operation func(img *image.Gray, strength float64, fill uint8) *image.Gray

// operations is the set of RandAugment (Cubuk et al., 2020) in which a larger magnitude is always stronger.
var operations = []operation{
	autoContrast, equalize, invert, posterize, solarize, solarizeAdd,
	colour, contrast, brightness, sharpness,
	rotate, shearX, shearY, translateX, translateY,
}

func randAugment(img *image.Gray, count int, magnitude float64, fill uint8, rng *rand.Rand) *image.Gray {
	for range count {
		apply := operations[rng.IntN(len(operations))]
		if rng.IntN(2) == 0 {
			continue
		}
		strength := min(max(magnitude+0.5*rng.NormFloat64(), 0), maxMagnitude) / maxMagnitude
		img = apply(img, math.Copysign(strength, rng.Float64()-0.5), fill)
	}
	return img
}
