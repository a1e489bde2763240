package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/currimae/currimae/training/metrics"
)

const (
	// maxPlottedClasses keeps the page small enough to open.
	maxPlottedClasses = 50
	colours           = 6
)

// style colours the compared models, and leaves the others grey.
func (r *Report) style(m *Model) string {
	style := "other"
	if place := slices.Index(r.compared(), m); place >= 0 {
		style = fmt.Sprint("m", place%colours)
	}
	if m == r.featured() {
		style += " featured"
	}
	return style
}

func unitChart(title, remark, xLabel, yLabel string) *chart {
	c := newChart(180, 180, span{0, 1}, span{0, 1})
	c.Title, c.Remark, c.XLabel, c.YLabel = title, remark, xLabel, yLabel
	return c
}

// curves plots each class that has both positives and negatives.
func (r *Report) curves() (roc, recall, reliability []*chart) {
	featured, diagonal := r.featured(), []point{{0, 0}, {1, 1}}
	for index, class := range r.Bundle.Classes[:min(len(r.Bundle.Classes), maxPlottedClasses)] {
		curve, figures := featured.measured.Curves[index], featured.measured.Classes[index]
		if !curve.Defined() {
			continue
		}
		remark := func(name string, value float64) string {
			return featured.Name + ": " + name + " " + figure(plain, value)
		}
		a := unitChart(class, remark("AUC", figures[metrics.AUC]), "1 − specificity", "Sensitivity")
		b := unitChart(class, remark("AUPRC", figures[metrics.AUPRC]), "Sensitivity (recall)", "Precision")
		c := unitChart(class, remark("ECE", featured.classes[index].ECE), "Mean score", "Share with the class")
		prevalence := float64(curve.Positives()) / float64(len(r.Labels))
		a.line("guide", diagonal...)
		b.line("guide", point{0, prevalence}, point{1, prevalence})
		c.line("guide", diagonal...)
		// The featured model is drawn last, over the others.
		for _, m := range append(slices.DeleteFunc(slices.Clone(r.compared()), func(m *Model) bool { return m == featured }), featured) {
			a.line(r.style(m), rocPoints(m.measured.Curves[index])...)
			b.line(r.style(m), precisionPoints(m.measured.Curves[index])...)
			for _, bin := range m.classes[index].Bins {
				radius := 2.0
				if m == featured {
					radius += 1 + 7*math.Sqrt(float64(bin.Images)/float64(len(r.Labels)))
				}
				c.dot(r.style(m), point{bin.Score, bin.Share}, radius, m.Name+": "+counted(bin.Images, "image"))
			}
		}
		a.dot(r.style(featured), point{1 - figures[metrics.Specificity], figures[metrics.Sensitivity]}, 4, featured.Decision)
		if counts := featured.classes[index]; counts.TruePositives+counts.FalsePositives > 0 {
			b.dot(r.style(featured), point{figures[metrics.Sensitivity], figures[metrics.Precision]}, 4, featured.Decision)
		}
		roc, recall, reliability = append(roc, a), append(recall, b), append(reliability, c)
	}
	return roc, recall, reliability
}

func rocPoints(curve metrics.Curve) []point {
	points, positives, negatives := []point{{0, 0}}, float64(curve.Positives()), float64(curve.Negatives())
	for _, step := range curve.Steps {
		points = append(points, point{float64(step.Above) / negatives, points[len(points)-1].Y},
			point{float64(step.FalsePositives) / negatives, float64(step.TruePositives) / positives})
	}
	return append(points, point{1, 1})
}

// precisionPoints are the steps whose area is the average precision.
func precisionPoints(curve metrics.Curve) (points []point) {
	var before float64
	for _, step := range curve.Steps {
		found := float64(step.TruePositives)
		recall, precision := found/float64(curve.Positives()), found/(found+float64(step.FalsePositives))
		points, before = append(points, point{before, precision}, point{recall, precision}), recall
	}
	return points
}

// headline is the one figure by which models are set against their cost.
func (r *Report) headline(m *Model) (title string, e metrics.Estimate) {
	if r.multiclass() {
		return "Accuracy", m.accuracy
	}
	return "Weighted AUC", m.weighted.estimates[metrics.AUC]
}

// costChart is nil without latencies or figures.
func (r *Report) costChart() *chart {
	x, y := span{}, span{1, 0}
	value := func(m *Model) metrics.Estimate { _, e := r.headline(m); return e }
	for _, m := range r.Models {
		e := value(m)
		x.to, y = max(x.to, 1.3*m.Latency), span{min(y.from, e.Low, e.Value), max(y.to, e.High, e.Value)}
	}
	if x.to == 0 || math.IsNaN(y.from) {
		return nil
	}
	margin := max(0.08*(y.to-y.from), 0.005)
	c := newChart(520, 300, x, span{y.from - margin, min(y.to+margin, 1.004)})
	c.XLabel = "Latency of one image (ms)"
	c.YLabel, _ = r.headline(r.Models[0])
	c.Title = c.YLabel + " against latency"
	for _, m := range r.Models {
		e := value(m)
		c.line(r.style(m)+" interval", point{m.Latency, e.Low}, point{m.Latency, e.High})
		c.dot(r.style(m), point{m.Latency, e.Value}, 4.5, fmt.Sprintf("%s: %s at %s ms", m.Name, figure(plain, e.Value), milliseconds(m.Latency)))
	}
	for _, m := range slices.SortedStableFunc(slices.Values(r.Models), func(a, b *Model) int { return cmp.Compare(value(b).Value, value(a).Value) }) {
		c.label(point{m.Latency, value(m).Value}, m.Name)
	}
	return c
}
