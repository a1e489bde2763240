// Package heatmap shows a coarse grid of values, such as a network's attention, in colour over a picture.
package heatmap

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
)

// Map is a square grid of values from 0 to 1.
type Map struct {
	side   int
	values []float32
}

// New scales a square grid, given row by row, to run from 0 to 1. A flat grid becomes 0.
func New(grid []float32) (Map, error) {
	side := int(math.Sqrt(float64(len(grid))))
	if side == 0 || side*side != len(grid) {
		return Map{}, fmt.Errorf("a heat map needs a square grid, not %d values", len(grid))
	}
	low := slices.Min(grid)
	span := slices.Max(grid) - low
	if !(span <= math.MaxFloat32) {
		return Map{}, fmt.Errorf("a heat map needs finite values, not a range of %v", span)
	}
	m := Map{side, make([]float32, len(grid))}
	for i, value := range grid {
		if span > 0 {
			m.values[i] = (value - low) / span
		}
	}
	return m, nil
}

// Enlarge stretches the map bilinearly to size, and yields each row as levels from 0 to 255 in one reused slice.
func (m Map) Enlarge(size image.Point, yield func(y int, levels []uint8)) {
	wide := make([]float32, m.side*size.X)
	for x := range size.X {
		left, right, share := m.neighbours(x, size.X)
		for row := range m.side {
			values := m.values[row*m.side:]
			wide[row*size.X+x] = 255*(values[left]+share*(values[right]-values[left])) + 0.5
		}
	}
	levels := make([]uint8, size.X)
	for y := range size.Y {
		top, bottom, share := m.neighbours(y, size.Y)
		above, below := wide[top*size.X:][:len(levels)], wide[bottom*size.X:][:len(levels)]
		for x := range levels {
			levels[x] = uint8(above[x] + share*(below[x]-above[x]))
		}
		yield(y, levels)
	}
}

// neighbours returns the cells whose centres lie either side of a pixel's, and the second one's weight.
func (m Map) neighbours(pixel, pixels int) (first, second int, share float32) {
	at := max((float32(pixel)+0.5)*float32(m.side)/float32(pixels)-0.5, 0)
	first = int(at)
	return first, min(first+1, m.side-1), at - float32(first)
}

// Overlay tints box of a picture whose pixels are step bytes apart and start with red, green
// and blue, as those of an image.RGBA do with a step of 4. The box must lie inside the picture.
func (m Map) Overlay(pix []uint8, stride, step int, box image.Rectangle) {
	m.Enlarge(box.Size(), func(y int, levels []uint8) {
		row := pix[(box.Min.Y+y)*stride+box.Min.X*step:]
		for x, level := range levels {
			p, tint := row[x*step:][:3], &ramp[level]
			kept := 256 - uint16(tint.A)
			p[0], p[1], p[2] = tint.R+uint8(uint16(p[0])*kept>>8), tint.G+uint8(uint16(p[1])*kept>>8), tint.B+uint8(uint16(p[2])*kept>>8)
		}
	})
}

// Colour returns the tint of a level. It runs from clear through violet and orange to
// yellow, and is never so opaque as to hide the anatomy.
func Colour(level uint8) color.RGBA { return ramp[level] }

// ramp is also in serve/web/static/viewer.js, so that the page and the PACS show the same colours.
var ramp = func() (table [256]color.RGBA) {
	stops := [][4]float64{{60, 20, 200, 0}, {150, 30, 200, 70}, {240, 60, 90, 100}, {255, 150, 0, 120}, {255, 240, 0, 135}}
	for level := range table {
		whole, share := math.Modf(float64(level*(len(stops)-1)) / 256)
		from, to := stops[int(whole)], stops[int(whole)+1]
		mix := func(channel int) uint8 { return uint8(from[channel] + share*(to[channel]-from[channel])) }
		table[level] = color.RGBAModel.Convert(color.NRGBA{mix(0), mix(1), mix(2), mix(3)}).(color.RGBA)
	}
	return table
}()
