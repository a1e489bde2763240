package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
)

// detail is how far, in a chart's units, a line must move for a point to be drawn. It bounds the page's size.
const detail = 1

// chart is an SVG plot. Its origin is the top left corner of the plotted area.
type chart struct {
	Title, Remark  string
	XLabel, YLabel string
	Width, Height  float64
	XTicks, YTicks []tick
	Lines          []line
	Dots           []dot
	Labels         []label

	x, y span
}

type span struct{ from, to float64 }

type point struct{ X, Y float64 }

type tick struct {
	At   float64
	Text string
}

// The Style of a line or a dot is a class of the style sheet.
type line struct{ Style, Points string }

type dot struct {
	point
	Radius      float64
	Style, Hint string
}

type label struct {
	point
	Text string
}

func newChart(width, height float64, x, y span) *chart {
	c := &chart{Width: width, Height: height, x: x, y: y}
	for _, t := range (plot.DefaultTicks{}).Ticks(x.from, x.to) {
		if !t.IsMinor() && t.Value >= x.from && t.Value <= x.to {
			c.XTicks = append(c.XTicks, tick{c.place(point{X: t.Value}).X, t.Label})
		}
	}
	for _, t := range (plot.DefaultTicks{}).Ticks(y.from, y.to) {
		if !t.IsMinor() && t.Value >= y.from && t.Value <= y.to {
			c.YTicks = append(c.YTicks, tick{c.place(point{Y: t.Value}).Y, t.Label})
		}
	}
	return c
}

func (c *chart) place(p point) point {
	along := func(s span, value, length float64) float64 {
		return math.Round(10*length*(value-s.from)/(s.to-s.from)) / 10
	}
	return point{along(c.x, p.X, c.Width), along(span{c.y.to, c.y.from}, p.Y, c.Height)}
}

// ViewBox has room for the axes' text.
func (c *chart) ViewBox() string { return fmt.Sprint("-48 -8 ", c.Width+60, " ", c.Height+46) }

// Middle is where the axes' titles go.
func (c *chart) Middle() point { return point{c.Width / 2, c.Height / 2} }

func (c *chart) line(style string, points ...point) {
	var text strings.Builder
	var last point
	for index, p := range points {
		if p = c.place(p); index == 0 || index == len(points)-1 || math.Hypot(p.X-last.X, p.Y-last.Y) >= detail {
			fmt.Fprintf(&text, "%g,%g ", p.X, p.Y)
			last = p
		}
	}
	c.Lines = append(c.Lines, line{style, text.String()})
}

func (c *chart) dot(style string, p point, radius float64, hint string) {
	c.Dots = append(c.Dots, dot{c.place(p), math.Round(10*radius) / 10, style, hint})
}

// label writes beside a point, and further down where another label is in the way.
func (c *chart) label(p point, text string) {
	const gap, lineHeight, letterWidth = 22, 13, 6.5
	from := c.place(p)
	at := point{from.X + gap, from.Y}
	for slices.ContainsFunc(c.Labels, func(other label) bool {
		return math.Abs(other.Y-at.Y) < lineHeight && math.Abs(other.X-at.X) < letterWidth*float64(max(len(text), len(other.Text)))
	}) {
		at.Y++
	}
	c.Labels = append(c.Labels, label{at, text})
	c.Lines = append(c.Lines, line{"leader", fmt.Sprintf("%g,%g %g,%g", from.X, from.Y, at.X-2, at.Y)})
}
