package results

import (
	"image"
	"slices"
	"sync"
)

const samples = 3

type colour [samples]uint8

// canvas is a picture in the capture's own layout of samples. All drawing is clipped to
// its bounds, so the zero value draws nothing and serves to measure.
type canvas struct {
	bounds image.Rectangle
	pix    []uint8
}

var canvases = sync.Pool{New: func() any { return new(canvas) }}

// reset gives the canvas a size, and any content.
func (c *canvas) reset(size image.Point) {
	length := samples * size.X * size.Y
	c.bounds, c.pix = image.Rectangle{Max: size}, slices.Grow(c.pix[:0], length)[:length]
}

func (c *canvas) row(x, y, width int) []uint8 {
	return c.pix[samples*(y*c.bounds.Max.X+x):][:samples*width]
}

func (c *canvas) fill(area image.Rectangle, ink colour) {
	if area = area.Intersect(c.bounds); area.Empty() {
		return
	}
	first := c.row(area.Min.X, area.Min.Y, area.Dx())
	for done := copy(first, ink[:]); done < len(first); {
		done += copy(first[done:], first[:done])
	}
	for y := area.Min.Y + 1; y < area.Max.Y; y++ {
		copy(c.row(area.Min.X, y, area.Dx()), first)
	}
}

// outline draws a border just inside area.
func (c *canvas) outline(area image.Rectangle, width int, ink colour) {
	inner := area.Inset(width)
	c.fill(image.Rect(area.Min.X, area.Min.Y, area.Max.X, inner.Min.Y), ink)
	c.fill(image.Rect(area.Min.X, inner.Max.Y, area.Max.X, area.Max.Y), ink)
	c.fill(image.Rect(area.Min.X, area.Min.Y, inner.Min.X, area.Max.Y), ink)
	c.fill(image.Rect(inner.Max.X, area.Min.Y, area.Max.X, area.Max.Y), ink)
}

// paste copies a picture that fits.
func (c *canvas) paste(at image.Point, picture *image.Gray) {
	size := picture.Rect.Size()
	for y := range size.Y {
		row := c.row(at.X, at.Y+y, size.X)
		for x, level := range picture.Pix[y*picture.Stride:][:size.X] {
			*(*colour)(row[samples*x:]) = colour{level, level, level}
		}
	}
}

// text draws one line, from its top left corner.
func (c *canvas) text(x, y int, t *typeface, ink colour, text string) {
	if c.bounds.Empty() {
		return
	}
	for _, r := range text {
		g := t.glyph(r)
		if area := g.bounds.Add(image.Pt(x, y+t.size)); !area.Empty() && area.In(c.bounds) {
			c.stamp(area, g.coverage, ink)
		}
		x += g.advance
	}
}

func (c *canvas) stamp(area image.Rectangle, coverage []uint8, ink colour) {
	width := area.Dx()
	for y := range area.Dy() {
		row := c.row(area.Min.X, area.Min.Y+y, width)
		for x, share := range coverage[y*width:][:width] {
			if share != 0 {
				pixel := (*colour)(row[samples*x:])
				for i, old := range pixel {
					pixel[i] = uint8((uint(old)*uint(255-share) + uint(ink[i])*uint(share)) / 255)
				}
			}
		}
	}
}

// column writes paragraphs one below the other.
type column struct {
	*canvas
	x, y, width int
}

func (c *column) paragraph(t *typeface, ink colour, maxLines int, text string) {
	for _, line := range t.wrap(text, c.width, maxLines) {
		c.text(c.x, c.y, t, ink, line)
		c.y += t.lineHeight()
	}
}
