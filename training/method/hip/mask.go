package hip

import (
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
)

// Strategy says which patches may be hidden.
type Strategy string

// The four strategies of the paper.
const (
	None       Strategy = "none"
	ROI        Strategy = "roi"        // patches that hold a pixel of the joint space
	Background Strategy = "background" // all the others
	Full       Strategy = "full"
)

var strategies = []Strategy{None, ROI, Background, Full}

// Masking says what pretraining hides.
type Masking struct {
	Strategy Strategy `json:"strategy" yaml:"strategy"`
	// Patch is the side of a patch in pixels.
	Patch int `json:"patch" yaml:"patch"`
	// Ratio is the share of the eligible patches that is hidden.
	Ratio float64 `json:"ratio" yaml:"ratio"`
}

// Validate reports the first setting that cannot work on inputs of a size.
func (m Masking) Validate(size int) error {
	switch {
	case !slices.Contains(strategies, m.Strategy):
		return fmt.Errorf("strategy must be one of %v, not %q", strategies, m.Strategy)
	case m.Patch < 1 || size%m.Patch != 0:
		return fmt.Errorf("patch must divide the input's %d pixels, and %d does not", size, m.Patch)
	case !(m.Ratio > 0 && m.Ratio <= 1):
		return errors.New("ratio must be above 0 and at most 1")
	}
	return nil
}

// Draw picks the patches to hide in a hip that has the given Region.
func (m Masking) Draw(region *image.Gray, rng *rand.Rand) []image.Rectangle {
	var eligible []image.Rectangle
	for y := 0; y < region.Rect.Dy() && m.Strategy != None; y += m.Patch {
		for x := 0; x < region.Rect.Dx(); x += m.Patch {
			if patch := image.Rect(x, y, x+m.Patch, y+m.Patch); m.Strategy == Full || touches(region, patch) == (m.Strategy == ROI) {
				eligible = append(eligible, patch)
			}
		}
	}
	rng.Shuffle(len(eligible), func(i, j int) { eligible[i], eligible[j] = eligible[j], eligible[i] })
	return eligible[:int(m.Ratio*float64(len(eligible)))]
}

func touches(region *image.Gray, patch image.Rectangle) bool {
	for y := patch.Min.Y; y < patch.Max.Y; y++ {
		if slices.Max(region.Pix[region.PixOffset(patch.Min.X, y):][:patch.Dx()]) != 0 {
			return true
		}
	}
	return false
}

// hide returns a copy of crop with the patches black, which the network takes as -1.
func hide(crop *image.Gray, patches []image.Rectangle) *image.Gray {
	masked := &image.Gray{Pix: slices.Clone(crop.Pix), Stride: crop.Stride, Rect: crop.Rect}
	for _, patch := range patches {
		for y := patch.Min.Y; y < patch.Max.Y; y++ {
			clear(masked.Pix[masked.PixOffset(patch.Min.X, y):][:patch.Dx()])
		}
	}
	return masked
}
