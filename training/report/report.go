// Package report measures the models of an evaluation, and writes the figures as a table, as JSON and as a web page.
package report

import (
	"context"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/metrics"
)

// Generator stands near the start of every file that this package writes.
const Generator = "currimae eval"

// Report is some models' scores for the same labelled images. Measure must be called before it is written.
type Report struct {
	Bundle Bundle
	Data   Data
	// Labels has a row of classes for each image.
	Labels    [][]bool
	Bootstrap metrics.Bootstrap
	Models    []*Model
	// Warnings are what a reader must know before trusting the figures.
	Warnings []string
	// Timing says how the latencies were measured. It is empty if they were not.
	Timing string
	// Picture returns a JPEG file of an image, or nil.
	Picture func(image int) []byte
}

// Bundle describes where the models came from.
type Bundle struct {
	Version   string      `json:"version"`
	Precision string      `json:"precision"`
	Task      bundle.Task `json:"task"`
	Classes   []string    `json:"classes"`
	Default   string      `json:"default"`
}

// Data describes the images.
type Data struct {
	Source string `json:"source"`
	Layout string `json:"layout"`
	Split  string `json:"split"`
	// Selection says how the images were chosen, and what is known of their part in making the bundle.
	Selection string `json:"selection"`
	// Names has the path of each evaluated image.
	Names []string `json:"-"`
	// Groups are the images that were left out, or that need a remark.
	Groups []Group `json:"-"`
}

// Group is images with the same fate.
type Group struct {
	// Key names the group in JSON, and Title says in words what befell it.
	Key, Title string
	Images     []Named
	// Always has the count printed even if it is 0.
	Always bool
}

// Named is an image, and why it is in a Group.
type Named struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Model is one model's part of a report.
type Model struct {
	Name    string
	Members []string
	// Scores has a row of classes for each image.
	Scores []float32
	// Thresholds is nil where the likeliest class is called. Decision says in words where they come from.
	Thresholds []float32
	Decision   string
	// Latency is in milliseconds, or 0.
	Latency float64

	called   [][]bool
	measured metrics.Measured
	// classes and means are the rows of the model's table.
	classes         []classRow
	weighted, macro row
	// accuracy and confusion are those of the likeliest class, in a multiclass task.
	accuracy  metrics.Estimate
	confusion [][]int
}

type estimates [metrics.Measures]metrics.Estimate

type row struct {
	estimates
	metrics.Calibration
}

type classRow struct {
	row
	metrics.Counts
}

func (r *Report) multiclass() bool { return r.Bundle.Task == bundle.MultiClass }

// Measure computes every figure.
func (r *Report) Measure(ctx context.Context) error {
	var predictions []metrics.Prediction
	// Under thresholds, a multiclass model's accuracy is still that of its likeliest class.
	own, ofLikeliest := map[*Model]int{}, map[*Model]int{}
	for _, m := range r.Models {
		m.called = r.decide(m.Scores, m.Thresholds)
		own[m] = len(predictions)
		predictions = append(predictions, metrics.Prediction{Scores: m.Scores, Called: m.called})
		if r.multiclass() && m.Thresholds != nil {
			predictions = append(predictions, metrics.Prediction{Scores: m.Scores, Called: r.decide(m.Scores, nil)})
		}
		ofLikeliest[m] = len(predictions) - 1
	}
	measured, err := r.Bootstrap.Measure(ctx, r.Labels, predictions)
	if err != nil {
		return err
	}
	for _, m := range r.Models {
		m.measured = measured[own[m]]
		m.tabulate(r.Labels)
		if r.multiclass() {
			m.accuracy = measured[ofLikeliest[m]].Estimate(func(t *metrics.Table) float64 { return t.Weighted[metrics.Sensitivity] })
			m.confusion = metrics.Confusion(predictions[ofLikeliest[m]].Called, r.Labels)
		}
	}
	return nil
}

func (r *Report) decide(scores, thresholds []float32) (called [][]bool) {
	for image := range slices.Chunk(scores, len(r.Bundle.Classes)) {
		called = append(called, bundle.Decide(image, thresholds))
	}
	return called
}

// part takes one row of a table.
type part func(*metrics.Table) *metrics.Figures

func weighted(t *metrics.Table) *metrics.Figures { return &t.Weighted }
func macro(t *metrics.Table) *metrics.Figures    { return &t.Macro }
func ofClass(class int) part {
	return func(t *metrics.Table) *metrics.Figures { return &t.Classes[class] }
}

func (p part) estimates(estimate func(func(*metrics.Table) float64) metrics.Estimate) (all estimates) {
	for measure := range all {
		all[measure] = estimate(func(t *metrics.Table) float64 { return p(t)[measure] })
	}
	return all
}

func (m *Model) tabulate(labels [][]bool) {
	calibrations, weightedCalibration, macroCalibration := metrics.Calibrate(m.Scores, labels)
	m.weighted = row{part(weighted).estimates(m.measured.Estimate), weightedCalibration}
	m.macro = row{part(macro).estimates(m.measured.Estimate), macroCalibration}
	m.classes = make([]classRow, len(calibrations))
	for class, calibration := range calibrations {
		m.classes[class] = classRow{row{ofClass(class).estimates(m.measured.Estimate), calibration}, metrics.Count(m.called, labels, class)}
	}
}

// compared leaves out a run's snapshots, which are there to be members, if two other models remain.
func (r *Report) compared() []*Model {
	rest := slices.DeleteFunc(slices.Clone(r.Models), func(m *Model) bool { return strings.HasPrefix(m.Name, "snapshot-") })
	if len(rest) < 2 {
		return r.Models
	}
	return rest
}

// featured is the bundle's default model, if that was evaluated.
func (r *Report) featured() *Model {
	return r.Models[max(slices.IndexFunc(r.Models, func(m *Model) bool { return m.Name == r.Bundle.Default }), 0)]
}

// pair is a model minus one that stands before it in the bundle.
type pair struct{ model, base *Model }

func (r *Report) pairs() (pairs []pair) {
	models := r.compared()
	for index, base := range models {
		for _, model := range models[index+1:] {
			pairs = append(pairs, pair{model, base})
		}
	}
	return pairs
}

func (p pair) difference(of part) estimates {
	return of.estimates(func(pick func(*metrics.Table) float64) metrics.Estimate {
		return p.model.measured.Minus(p.base.measured, pick)
	})
}
