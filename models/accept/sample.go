package accept

import (
	"image"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	// grid is the side that every input is averaged to. It is coarse, so that sharpness and compression do not count.
	grid       = 32
	layoutSide = grid / 2
	// blankContrast is the standard deviation, in grey levels, below which an image shows nothing.
	blankContrast = 2
)

type cells [grid][grid]float64

// aspect is one way to describe an image by a vector, whatever its brightness and contrast.
type aspect struct {
	length   int
	describe func(*cells) []float64
	// shrinkage is the multiple of the mean variance that is added to each variance, as images are few.
	shrinkage float64
}

// aspects are part of the stored format. The layout tells anatomy apart where it always lies in one place,
// as in a chest, and the edges where it wanders, as in OCT. Their direction gives an inverted image away.
var aspects = [...]aspect{
	{layoutSide * layoutSide, layout, 1},
	edges(4, 8),
	edges(2, 8),
	edges(1, 16),
}

// Sample is all that the check needs of one model input.
type Sample struct {
	side     int
	contrast float64
	vectors  [len(aspects)][]float64
}

// Describe measures a model input, which is square.
func Describe(input *image.Gray) Sample {
	averaged := average(input)
	levels := make([]float64, 0, grid*grid)
	for y := range averaged {
		levels = append(levels, averaged[y][:]...)
	}
	sample := Sample{side: input.Rect.Dx(), contrast: stat.PopStdDev(levels, nil)}
	for i, aspect := range aspects {
		sample.vectors[i] = aspect.describe(averaged)
	}
	return sample
}

// Blank reports whether the image shows nothing.
func (s Sample) Blank() bool { return s.contrast < blankContrast }

func average(input *image.Gray) *cells {
	side := input.Rect.Dx()
	span := func(cell int) (from, to int) {
		from = cell * side / grid
		return from, max((cell+1)*side/grid, from+1)
	}
	var averaged cells
	columns := make([]uint32, side)
	for y := range averaged {
		top, bottom := span(y)
		clear(columns)
		for row := top; row < bottom; row++ {
			for x, level := range input.Pix[row*input.Stride:][:len(columns)] {
				columns[x] += uint32(level)
			}
		}
		for x := range averaged[y] {
			left, right := span(x)
			var sum uint32
			for _, column := range columns[left:right] {
				sum += column
			}
			averaged[y][x] = float64(sum) / float64((right-left)*(bottom-top))
		}
	}
	return &averaged
}

// layout is a thumbnail with a mean of 0 and a length of 1.
func layout(c *cells) []float64 {
	thumbnail := make([]float64, layoutSide*layoutSide)
	for y := range c {
		for x, level := range &c[y] {
			thumbnail[y/2*layoutSide+x/2] += level
		}
	}
	floats.AddConst(-stat.Mean(thumbnail, nil), thumbnail)
	return unit(thumbnail)
}

// edges is a histogram of the directions in which the image gets brighter, for each of regions x regions parts.
func edges(regions, directions int) aspect {
	length := regions * regions * directions
	return aspect{length: length, shrinkage: 0.1, describe: func(c *cells) []float64 {
		histograms := make([]float64, length)
		for y := range grid - 1 {
			for x := range grid - 1 {
				falling, rising := c[y+1][x+1]-c[y][x], c[y][x+1]-c[y+1][x]
				dx, dy := falling+rising, falling-rising
				// The roots keep a few strong edges, such as a collimator's, from outweighing the anatomy.
				weight := math.Sqrt(math.Sqrt(dx*dx + dy*dy))
				direction := (math.Atan2(dy, dx)/(2*math.Pi) + 1) * float64(directions)
				lower := int(direction)
				share := direction - float64(lower)
				histogram := histograms[(y*regions/grid*regions+x*regions/grid)*directions:]
				histogram[lower%directions] += weight * (1 - share)
				histogram[(lower+1)%directions] += weight * share
			}
		}
		for i, sum := range histograms {
			histograms[i] = math.Sqrt(sum)
		}
		return unit(histograms)
	}}
}

func unit(vector []float64) []float64 {
	if length := floats.Norm(vector, 2); length > 0 {
		floats.Scale(1/length, vector)
	}
	return vector
}
