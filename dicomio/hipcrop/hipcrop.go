// Package hipcrop cuts the square around a femoral head out of a radiograph, as van Beusekom (2025) does:
// resample to a fixed spacing, crop, shrink, mirror the left hip, and stretch the grey levels.
package hipcrop

import (
	"errors"
	"image"
	"math"
	"slices"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/landmarks"
)

const maxCrop = 4096

// Settings say what is cut out. The zero value is for models that need no landmarks.
type Settings struct {
	// Spacing is the millimetres of a pixel that the image is resampled to.
	Spacing float64 `json:"spacing" yaml:"spacing"`
	// Crop is the side of the square, in such pixels.
	Crop int `json:"crop" yaml:"crop"`
}

// Validate reports a setting that cannot work for inputs of a size.
func (s Settings) Validate(size int) error {
	if !(s.Spacing >= MinSpacing && s.Spacing < MaxSpacing) || s.Crop < size || s.Crop > maxCrop {
		return errors.New("landmarks.spacing must be from 0.02 to below 1 mm, and landmarks.crop from size to 4096")
	}
	return nil
}

// Plan is how one hip's input follows from the display image.
type Plan struct {
	// Box is the part of the display image that the input shows, and Reads the slightly larger one that it depends on.
	Box, Reads image.Rectangle
	// Landmarks are in the input's pixels.
	Landmarks    landmarks.Hip
	across, down []taps
}

// Plan places the crops of size pixels on a display image whose pixels are spacing millimetres wide.
func (s Settings) Plan(pelvis *landmarks.Pelvis, display image.Point, spacing float64, size int) (plans [len(landmarks.Sides)]Plan, err error) {
	resampled := func(length int) int { return int(math.RoundToEven(float64(length) * (spacing / s.Spacing))) }
	grid := image.Pt(resampled(display.X), resampled(display.Y))
	extent, cropped := landmarks.Point{X: float64(display.X) * spacing, Y: float64(display.Y) * spacing}, float64(s.Crop)*s.Spacing
	if min(grid.X, grid.Y) < s.Crop {
		return plans, fault.New(fault.CropDoesNotFit, "the image covers %.1f x %.1f mm, and the crop around a hip needs %.1f mm each way", extent.X, extent.Y, cropped)
	}
	if err := check(pelvis, extent, cropped); err != nil {
		return plans, err
	}
	for index, hip := range pelvis {
		plans[index] = s.plan(hip, landmarks.Sides[index], display, grid, size)
	}
	return plans, nil
}

// plan takes the size of the display image, and the size that it has once resampled.
func (s Settings) plan(hip landmarks.Hip, side landmarks.Side, display, grid image.Point, size int) Plan {
	for i, p := range hip {
		hip[i] = landmarks.Point{X: p.X / s.Spacing, Y: p.Y / s.Spacing}
	}
	start := func(centre float64, length int) int {
		return int(min(max(centre-float64(s.Crop/2), 0), float64(length-s.Crop)))
	}
	origin := image.Pt(start(hip.Centre().X, grid.X), start(hip.Centre().Y, grid.Y))
	back := func(p image.Point) image.Point {
		return image.Pt((2*p.X*display.X+grid.X)/(2*grid.X), (2*p.Y*display.Y+grid.Y)/(2*grid.Y))
	}
	plan := Plan{
		Box:    image.Rectangle{Min: back(origin), Max: back(origin.Add(image.Pt(s.Crop, s.Crop)))},
		across: axis(display.X, grid.X, origin.X, s.Crop, size),
		down:   axis(display.Y, grid.Y, origin.Y, s.Crop, size),
	}
	plan.Reads.Min.X, plan.Reads.Max.X = reach(plan.across)
	plan.Reads.Min.Y, plan.Reads.Max.Y = reach(plan.down)
	shrink := float64(size) / float64(s.Crop)
	for i, p := range hip {
		plan.Landmarks[i] = landmarks.Point{X: (p.X - float64(origin.X)) * shrink, Y: (p.Y - float64(origin.Y)) * shrink}
	}
	if side == landmarks.Left {
		slices.Reverse(plan.across)
		for i, p := range plan.Landmarks {
			plan.Landmarks[i].X = float64(size-1) - p.X
		}
	}
	return plan
}

// Cut returns the input. The bounds of display, which may be a part of the display image, must hold Reads.
func (p Plan) Cut(display *image.Gray) *image.Gray {
	size := len(p.across)
	values, line := make([]float64, 0, size*size), make([]float64, p.Reads.Dx())
	for _, down := range p.down {
		clear(line)
		for k, weight := range down.weights {
			for x, level := range display.Pix[display.PixOffset(p.Reads.Min.X, down.first+k):][:len(line)] {
				line[x] += weight * float64(level)
			}
		}
		for _, across := range p.across {
			var sum float64
			for k, value := range line[across.first-p.Reads.Min.X:][:len(across.weights)] {
				sum += across.weights[k] * value
			}
			values = append(values, sum)
		}
	}
	return stretched(values, size)
}

// stretched maps the least of the values to black and the greatest to white. A flat crop is black.
func stretched(values []float64, size int) *image.Gray {
	const roundingError = 1e-6
	input := image.NewGray(image.Rect(0, 0, size, size))
	least := slices.Min(values)
	if span := slices.Max(values) - least; span > roundingError {
		for i, value := range values {
			input.Pix[i] = uint8((value-least)*(255/span) + 0.5)
		}
	}
	return input
}
