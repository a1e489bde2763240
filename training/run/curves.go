package run

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/currimae/currimae/training/trainer"
)

// curve is the points of one stage.
type curve struct {
	name   string
	points []trainer.Point
}

// WriteCurves writes curves.csv and curves.png for the named stages of a phase, as far as they have come.
// Stages of pretraining follow one another, so their steps and epochs count on.
func (d Dir) WriteCurves(phase Phase, names []string) error {
	var curves []curve
	var steps, epochs int
	table := []byte("stage,step,epoch,loss,rate,validation\n")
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
			table = fmt.Appendf(table, "%s,%d,%.6g,%.6g,%.6g,", name, p.Step, p.Epoch, p.Loss, p.Rate)
			if p.Validation != nil {
				table = fmt.Appendf(table, "%.6g", *p.Validation)
			}
			table = append(table, '\n')
		}
		if curves = append(curves, curve{name, history.Curve}); phase == Pretraining {
			steps, epochs = steps+history.Steps, epochs+history.Epochs
		}
	}
	if len(curves) == 0 {
		return nil
	}
	if err := writeFile(d.path(string(phase), "curves.csv"), table, 0o644); err != nil {
		return err
	}
	picture, err := drawCurves(curves)
	if err != nil {
		return err
	}
	return writeFile(d.path(string(phase), "curves.png"), picture, 0o644)
}

// drawCurves stacks a chart for each measure that has values.
func drawCurves(curves []curve) ([]byte, error) {
	var charts [][]*plot.Plot
	for _, measure := range []struct {
		name string
		of   func(trainer.Point) *float64
	}{
		{"training loss", func(p trainer.Point) *float64 { return &p.Loss }},
		{"validation cost", func(p trainer.Point) *float64 { return p.Validation }},
		{"learning rate", func(p trainer.Point) *float64 { return &p.Rate }},
	} {
		chart, drawn := plot.New(), false
		chart.X.Label.Text, chart.Y.Label.Text, chart.X.Min, chart.Legend.Top = "epoch", measure.name, 0, true
		for i, c := range curves {
			var values plotter.XYs
			for _, p := range c.points {
				if value := measure.of(p); value != nil {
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
