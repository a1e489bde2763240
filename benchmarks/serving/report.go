package serving

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/google/renameio/v2"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/currimae/currimae/models/bundle"
)

func (r Report) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "model\tprecision\tinterface\tload\tp50 ms\tp95 ms\tp99 ms\tfiles/s\tscored\trefused\tMiB\t")
	for _, row := range r.Rows {
		load := fmt.Sprintf("%d at once", row.Clients)
		if row.Clients == 0 {
			load = fmt.Sprintf("%.1f/s", row.Rate)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.1f\t%.1f\t%.1f\t%.1f\t%d\t%d\t%.0f\t\n", row.Model, row.Precision, row.Interface, load,
			row.P50, row.P95, row.P99, row.Throughput, row.Scored, row.Refused, row.Memory)
	}
	return table.Flush()
}

func (r Report) save(dir string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, "bench.json"), append(text, '\n'), 0o644)
}

// plot draws each model's lowest median latency and highest throughput over HTTP.
func (r Report) plot(dir string) error {
	latency, err := r.bars("Median latency over HTTP, fewest clients", "ms", func(rows []Row) float64 {
		return slices.MinFunc(rows, func(a, b Row) int { return a.Clients - b.Clients }).P50
	})
	if err != nil {
		return err
	}
	throughput, err := r.bars("Throughput over HTTP, most clients", "files/s", func(rows []Row) float64 {
		return slices.MaxFunc(rows, func(a, b Row) int { return a.Clients - b.Clients }).Throughput
	})
	if err != nil {
		return err
	}
	picture := vgimg.New(24*vg.Centimeter, 9*vg.Centimeter)
	tiles := draw.Tiles{Rows: 1, Cols: 2, PadX: vg.Centimeter, PadTop: 8, PadBottom: 8, PadLeft: 8, PadRight: 8}
	latency.Draw(tiles.At(draw.New(picture), 0, 0))
	throughput.Draw(tiles.At(draw.New(picture), 1, 0))
	var file bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: picture}).WriteTo(&file); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, "bench.png"), file.Bytes(), 0o644)
}

// bars draws, for each model and precision, a figure of its closed loops over HTTP.
func (r Report) bars(title, unit string, figure func([]Row) float64) (*plot.Plot, error) {
	var models []string
	var precisions []bundle.Precision
	loops := map[[2]string][]Row{}
	for _, row := range r.Rows {
		if !slices.Contains(models, row.Model) {
			models = append(models, row.Model)
		}
		precisions = slices.Compact(append(precisions, row.Precision))
		if key := [2]string{row.Model, string(row.Precision)}; row.Interface == "http" && row.Clients > 0 {
			loops[key] = append(loops[key], row)
		}
	}
	chart := plot.New()
	chart.Title.Text, chart.Y.Label.Text, chart.Legend.Top = title, unit, true
	const width = 24
	for i, precision := range precisions {
		values := make(plotter.Values, len(models))
		for place, model := range models {
			if rows := loops[[2]string{model, string(precision)}]; rows != nil {
				values[place] = figure(rows)
			}
		}
		series, err := plotter.NewBarChart(values, width)
		if err != nil {
			return nil, err
		}
		series.Color, series.LineStyle.Width = plotutil.Color(2+i), 0
		series.Offset = width * (vg.Length(i) - vg.Length(len(precisions)-1)/2)
		chart.Add(series)
		chart.Legend.Add(string(precision), series)
	}
	chart.NominalX(models...)
	chart.Y.Max *= 1.2 // room for the legend
	return chart, nil
}
