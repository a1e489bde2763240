package explain

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Lengths of the plot, in points.
const (
	plotSide    = 480
	legendWidth = 270
)

var (
	// groupColours are Okabe and Ito's, which stay apart for the colour-blind.
	groupColours = []color.NRGBA{
		{0, 114, 178, 200}, {230, 159, 0, 200}, {0, 158, 115, 200}, {213, 94, 0, 200}, {204, 121, 167, 200}, {86, 180, 233, 200}, {0, 0, 0, 200},
	}
	groupShapes = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.PyramidGlyph{}}
	otherGroups = draw.GlyphStyle{Color: color.NRGBA{150, 150, 150, 160}, Radius: 2.2, Shape: draw.CrossGlyph{}}
)

// scatter gives a colour and a shape to each of the most frequent combinations of labels, and grey to the rest.
func scatter(title string, points []Point) (image.Image, error) {
	groupOf := func(p Point) string { return cmp.Or(strings.Join(p.Labels, " + "), "none of the labels") }
	counts := map[string]int{}
	for _, p := range points {
		counts[groupOf(p)]++
	}
	groups := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	groups = groups[:min(len(groups), len(groupColours)*len(groupShapes))]
	styleOf := func(group string) draw.GlyphStyle {
		rank := slices.Index(groups, group)
		if rank < 0 {
			return otherGroups
		}
		row := rank / len(groupColours)
		return draw.GlyphStyle{Color: groupColours[rank%len(groupColours)], Radius: 2.6 + vg.Length(row), Shape: groupShapes[row]}
	}

	places := make(plotter.XYs, len(points))
	for i, p := range points {
		places[i] = plotter.XY{X: p.X, Y: p.Y}
	}
	dots, err := plotter.NewScatter(places)
	if err != nil {
		return nil, err
	}
	dots.GlyphStyleFunc = func(i int) draw.GlyphStyle { return styleOf(groupOf(points[i])) }
	chart := plot.New()
	chart.Title.Text, chart.Title.TextStyle.Font, chart.Title.Padding = title, sans(12), 10
	chart.HideAxes() // t-SNE's coordinates mean nothing
	chart.Add(dots)

	legend, rest := plot.NewLegend(), len(points)
	legend.Top, legend.Left, legend.Padding, legend.YOffs, legend.TextStyle.Font = true, true, 5, -36, sans(10)
	for _, group := range groups {
		legend.Add(fmt.Sprintf("%s (%d)", shortened(group, 42), counts[group]), &plotter.Scatter{GlyphStyle: styleOf(group)})
		rest -= counts[group]
	}
	if rest > 0 {
		legend.Add(fmt.Sprintf("rarer labels and combinations (%d)", rest), &plotter.Scatter{GlyphStyle: otherGroups})
	}
	sheet := vgimg.NewWith(vgimg.UseWH(plotSide+legendWidth, plotSide), vgimg.UseDPI(120))
	chart.Draw(draw.Crop(draw.New(sheet), 10, -legendWidth-10, 10, -10))
	legend.Draw(draw.Crop(draw.New(sheet), plotSide, 0, 0, 0))
	return sheet.Image(), nil
}
