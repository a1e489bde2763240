package run

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/currimae/currimae/training/trainer"
)

// curve is the history of one stage.
type curve struct {
	name string
	trainer.History
}

// measure is a column of the table, and a chart. It is nil at a point that lacks it.
type measure struct {
	column, title string
	of            func(curve, trainer.Point) *float64
}

// measuresOf lists the loss, the rate, the validation cost, and then the terms of the loss.
func measuresOf(curves []curve) []measure {
	measures := []measure{
		{"loss", "training loss", func(_ curve, p trainer.Point) *float64 { return &p.Loss }},
		{"rate", "learning rate", func(_ curve, p trainer.Point) *float64 { return &p.Rate }},
		{"validation", "validation cost", func(_ curve, p trainer.Point) *float64 { return p.Validation }},
	}
	for _, c := range curves {
		for _, term := range c.Terms {
			if slices.ContainsFunc(measures, func(m measure) bool { return m.column == term }) {
				continue
			}
			measures = append(measures, measure{term, term + " loss", func(c curve, p trainer.Point) *float64 {
				if place := slices.Index(c.Terms, term); place >= 0 {
					return &p.Terms[place]
				}
				return nil
			}})
		}
	}
	return measures
}

// WriteCurves writes curves.csv and curves.png for the named stages of a phase, as far as they have come.
// Stages of pretraining follow one another, so their steps and epochs count on.
func (d Dir) WriteCurves(phase Phase, names []string) error {
	var curves []curve
	var steps, epochs int
	for _, name := range names {
		history, err := d.Stage(phase, name).History()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		for i := range history.Curve {
			p := &history.Curve[i]
			p.Step, p.Epoch = p.Step+steps, p.Epoch+float64(epochs)
		}
		if curves = append(curves, curve{name, history}); phase == Pretraining {
			steps, epochs = steps+history.Steps, epochs+history.Epochs
		}
	}
	if len(curves) == 0 {
		return nil
	}
	if err := writeFile(d.path(string(phase), "curves.csv"), tabulate(curves), 0o644); err != nil {
		return err
	}
	picture, err := drawCurves(curves)
	if err != nil {
		return err
	}
	return writeFile(d.path(string(phase), "curves.png"), picture, 0o644)
}

func tabulate(curves []curve) []byte {
	table, measures := []byte("stage,step,epoch"), measuresOf(curves)
	for _, m := range measures {
		table = fmt.Appendf(table, ",%s", m.column)
	}
	for _, c := range curves {
		for _, p := range c.Curve {
			table = fmt.Appendf(table, "\n%s,%d,%.6g", c.name, p.Step, p.Epoch)
			for _, m := range measures {
				if table = append(table, ','); m.of(c, p) != nil {
					table = fmt.Appendf(table, "%.6g", *m.of(c, p))
				}
			}
		}
	}
	return append(table, '\n')
}

// drawCurves stacks a chart for each measure that has values.
func drawCurves(curves []curve) ([]byte, error) {
	var charts [][]*plot.Plot
	for _, measure := range measuresOf(curves) {
		chart, drawn := plot.New(), false
		chart.X.Label.Text, chart.Y.Label.Text, chart.X.Min, chart.Legend.Top = "epoch", measure.title, 0, true
		for i, c := range curves {
			var values plotter.XYs
			for _, p := range c.Curve {
				if value := measure.of(c, p); value != nil {
					values = append(values, plotter.XY{X: p.Epoch, Y: *value})
				}
			}
			line, dots, err := plotter.NewLinePoints(values)
			if err != nil {
				return nil, err
			}
			line.Color, dots.Color, dots.Shape = plotutil.Color(i), plotutil.Color(i), draw.CircleGlyph{}
			if len(values) == 1 {
				chart.Add(dots)
			} else {
				chart.Add(line)
			}
			if drawn = drawn || len(values) > 0; len(charts) == 0 {
				chart.Legend.Add(c.name, line)
			}
		}
		if drawn {
			charts = append(charts, []*plot.Plot{chart})
		}
	}
	picture := vgimg.New(22*vg.Centimeter, 7*vg.Centimeter*vg.Length(len(charts)))
	tiles := draw.Tiles{Rows: len(charts), Cols: 1, PadY: 8, PadTop: 8, PadBottom: 8, PadLeft: 8, PadRight: 8}
	for row, canvases := range plot.Align(charts, tiles, draw.New(picture)) {
		charts[row][0].Draw(canvases[0])
	}
	var file bytes.Buffer
	_, err := vgimg.PngCanvas{Canvas: picture}.WriteTo(&file)
	return file.Bytes(), err
}
