package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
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
	return &chart{Width: width, Height: height, x: x, y: y, XTicks: x.ticks(width), YTicks: y.flipped().ticks(height)}
}

func (s span) flipped() span { return span{s.to, s.from} }

// along places a value on an axis of some length.
func (s span) along(value, length float64) float64 {
	return math.Round(10*length*(value-s.from)/(s.to-s.from)) / 10
}

// ticks are at most seven multiples of 1, 2 or 5 times a power of ten.
func (s span) ticks(length float64) (ticks []tick) {
	low, high := min(s.from, s.to), max(s.from, s.to)
	power := math.Pow(10, math.Floor(math.Log10((high-low)/6)))
	steps := []float64{power, 2 * power, 5 * power, 10 * power}
	step := steps[slices.IndexFunc(steps, func(step float64) bool { return 6.5*step >= high-low })]
	for multiple := math.Ceil(low / step); multiple*step <= high; multiple++ {
		ticks = append(ticks, tick{s.along(multiple*step, length), fmt.Sprintf("%.6g", multiple*step)})
	}
	return ticks
}

func (c *chart) place(p point) point {
	return point{c.x.along(p.X, c.Width), c.y.flipped().along(p.Y, c.Height)}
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

// label writes at the nearest place beside a point that covers no dot and no other label.
func (c *chart) label(p point, text string) {
	const gap, halfHeight, halfLetter = 12, 7, 3.3
	from, half := c.place(p), func(text string) float64 { return halfLetter * float64(len(text)) }
	for try := 0; ; try++ {
		side, down := float64(1-try%2*2), float64(try/4*(1-try/2%2*2))
		at := point{from.X + side*(gap+half(text)), from.Y + 2*down}
		covers := func(other point, halfWidth float64) bool {
			return math.Abs(other.Y-at.Y) < 2*halfHeight && math.Abs(other.X-at.X) < half(text)+halfWidth
		}
		if (side > 0 || at.X > half(text)) && !slices.ContainsFunc(c.Dots, func(d dot) bool { return covers(d.point, d.Radius+2) }) &&
			!slices.ContainsFunc(c.Labels, func(l label) bool { return covers(l.point, half(l.Text)) }) {
			c.Labels = append(c.Labels, label{at, text})
			c.Lines = append(c.Lines, line{"leader", fmt.Sprintf("%g,%g %g,%g", from.X, from.Y, from.X+side*gap, at.Y)})
			return
		}
	}
}
