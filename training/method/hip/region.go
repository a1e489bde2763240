package hip

import (
	"image"
	"math"
	"slices"

	"github.com/currimae/currimae/dicomio/landmarks"
)

// paperSize is the side of the paper's inputs, at which the region is dilated twice.
const paperSize = 256

// Region marks the joint space in an input of some size, given the landmarks in its pixels. What is not 0 is inside.
func Region(points *landmarks.Hip, size int) *image.Gray {
	region := fill(points.JointSpace(), size)
	for range max(2*size/paperSize, 1) {
		region = dilate(region)
	}
	return region
}

// fill marks the pixels whose integer coordinates lie inside a closed polygon.
func fill(polygon []landmarks.Point, size int) *image.Gray {
	filled := image.NewGray(image.Rect(0, 0, size, size))
	for y := range size {
		var crossings []float64
		for i, a := range polygon {
			if b, row := polygon[(i+1)%len(polygon)], float64(y); (a.Y <= row) != (b.Y <= row) {
				crossings = append(crossings, a.X+(row-a.Y)/(b.Y-a.Y)*(b.X-a.X))
			}
		}
		slices.Sort(crossings)
		for span := range slices.Chunk(crossings, 2) {
			for x := max(int(math.Ceil(span[0])), 0); x < size && float64(x) <= span[1]; x++ {
				filled.Pix[y*size+x] = math.MaxUint8
			}
		}
	}
	return filled
}

// dilate adds the four neighbours of each marked pixel.
func dilate(region *image.Gray) *image.Gray {
	grown := image.NewGray(region.Rect)
	for i, level := range region.Pix {
		if x, y := i%region.Stride, i/region.Stride; level != 0 {
			for _, p := range [...]image.Point{{x, y}, {x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}} {
				grown.SetGray(p.X, p.Y, region.GrayAt(x, y))
			}
		}
	}
	return grown
}
