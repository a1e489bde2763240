// Package augment draws the random views of an image that training sees.
package augment

import (
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/resample"
)

// Policy is a random resized crop, a flip and RandAugment, in that order.
type Policy struct {
	// MinArea is the smallest share of the image that the crop covers.
	MinArea float64 `json:"min_area" yaml:"min_area"`
	Flip    bool    `json:"flip" yaml:"flip"`
	// Operations is how many of RandAugment's operations are drawn, and Magnitude their strength from 0 to 10.
	Operations int     `json:"operations" yaml:"operations"`
	Magnitude  float64 `json:"magnitude" yaml:"magnitude"`
}

// Validate reports the first setting that cannot work.
func (p Policy) Validate() error {
	if p.MinArea > 0 && p.MinArea <= 1 && p.Operations >= 0 && p.Magnitude >= 0 && p.Magnitude <= maxMagnitude {
		return nil
	}
	return errors.New("min_area must be above 0 and at most 1, operations at least 0, and magnitude from 0 to 10")
}

// Apply returns a view of src in the size of the model's input.
func (p Policy) Apply(src *image.Gray, input dicomio.Preprocess, rng *rand.Rand) *image.Gray {
	box := cropBox(src.Rect.Size(), p.MinArea, rng).Add(src.Rect.Min)
	view := resample.Resize(src.SubImage(box).(*image.Gray), image.Pt(input.Size, input.Size))
	if p.Flip && rng.IntN(2) == 1 {
		for row := range slices.Chunk(view.Pix, view.Stride) {
			slices.Reverse(row)
		}
	}
	var mean float64
	for _, channel := range input.Mean {
		mean += channel / float64(len(input.Mean))
	}
	return randAugment(view, p.Operations, p.Magnitude, uint8(math.Round(255*mean)), rng)
}

const maxAspect = 4.0 / 3

// cropBox is torchvision's RandomResizedCrop: ten tries, then the largest centred box of an allowed aspect.
func cropBox(size image.Point, minArea float64, rng *rand.Rand) image.Rectangle {
	for range 10 {
		area := float64(size.X*size.Y) * (minArea + (1-minArea)*rng.Float64())
		aspect := math.Pow(maxAspect, 2*rng.Float64()-1)
		box := image.Rect(0, 0, int(math.Round(math.Sqrt(area*aspect))), int(math.Round(math.Sqrt(area/aspect))))
		if !box.Empty() && box.Dx() <= size.X && box.Dy() <= size.Y {
			return box.Add(image.Pt(rng.IntN(size.X-box.Dx()+1), rng.IntN(size.Y-box.Dy()+1)))
		}
	}
	longest := int(math.Round(float64(min(size.X, size.Y)) * maxAspect))
	box := image.Rect(0, 0, min(size.X, longest), min(size.Y, longest))
	return box.Add(size.Sub(box.Size()).Div(2))
}
