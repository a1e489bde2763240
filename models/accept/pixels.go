package accept

import (
	"fmt"
	"image"
	"math"

	"gonum.org/v1/gonum/floats"
)

// PixelCheck declines model inputs that are unlike those it was fitted on. It is safe for concurrent use.
// It holds means and covariances, and no single image.
type PixelCheck struct {
	side        int
	minContrast float64
	limit       float64
	normals     [len(aspects)]normal
}

// normal is a Gaussian over the vectors of one aspect.
type normal struct {
	mean []float64
	// whitening is the inverse of the covariance's Cholesky factor: the rows of its lower triangle, end to end.
	whitening []float64
	// median is that of the distances of images that were not fitted, and spread how far their 95th percentile is above it.
	median, spread float64
}

// Side is that of the inputs that the check is for.
func (c *PixelCheck) Side() int { return c.side }

// Decline returns a *Declined if the input is blank, or unlike the fitted images.
func (c *PixelCheck) Decline(input *image.Gray) error {
	if size := input.Rect.Size(); size != image.Pt(c.side, c.side) {
		return fmt.Errorf("the pixel check is for inputs of %d x %[1]d, not %d x %d", c.side, size.X, size.Y)
	}
	sample := Describe(input)
	if sample.contrast < c.minContrast {
		return &Declined{Pixels, "the image is blank or has too little contrast for the model"}
	}
	var distances distances
	for i := range c.normals {
		distances[i] = c.normals[i].distance(sample.vectors[i])
	}
	if !(c.strangeness(distances) <= c.limit) {
		return &Declined{Pixels, "the image does not look like those that the model accepts: " +
			"it may show other anatomy or another view, or be inverted or rotated"}
	}
	return nil
}

// distances are those of one image from the mean, in each aspect.
type distances [len(aspects)]float64

// strangeness puts the distances on one scale and joins them. To be near in one aspect excuses nothing in another.
func (c *PixelCheck) strangeness(d distances) (joined float64) {
	for i, normal := range c.normals {
		joined = math.Hypot(joined, max(0, d[i]-normal.median)/normal.spread)
	}
	return joined
}

// distance is Mahalanobis's.
func (n normal) distance(vector []float64) float64 {
	centred := floats.SubTo(make([]float64, len(vector)), vector, n.mean)
	squares, rows := 0.0, n.whitening
	for length := 1; length <= len(centred); length++ {
		white := floats.Dot(rows[:length], centred[:length])
		squares, rows = squares+white*white, rows[length:]
	}
	return math.Sqrt(squares)
}
