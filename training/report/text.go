package report

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/currimae/currimae/training/metrics"
)

const (
	plain  = "%.3f"
	signed = "%+.4f"
	absent = "–"
)

func figure(format string, value float64) string {
	if math.IsNaN(value) {
		return absent
	}
	return fmt.Sprintf(format, value)
}

func bounds(format string, e metrics.Estimate) string {
	if math.IsNaN(e.Low) {
		return ""
	}
	return figure(format, e.Low) + " to " + figure(format, e.High)
}

func milliseconds(latency float64) string {
	if latency == 0 {
		return absent
	}
	return fmt.Sprintf("%.1f", latency)
}

// Print writes the headline figures.
func (r *Report) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	counts := []string{fmt.Sprintf("%d images evaluated", len(r.Labels))}
	for _, group := range r.Data.Groups {
		if len(group.Images) > 0 || group.Always {
			counts = append(counts, fmt.Sprint(len(group.Images), " ", group.Title))
		}
	}
	fmt.Fprintf(table, "%s.\nMeans are weighted unless named macro, with 95%% intervals by %s.\n\n", strings.Join(counts, "; "), r.unit())
	columns := []string{"model", "AUC", "interval", "macro AUC", "AUPRC", "sensitivity", "specificity", "precision", "F1"}
	if r.multiclass() {
		columns = append(columns, "accuracy")
	}
	fmt.Fprintln(table, strings.Join(append(columns, "ms", "decision"), "\t"))
	for _, m := range r.Models {
		auc := m.weighted.estimates[metrics.AUC]
		cells := []string{m.Name, figure(plain, auc.Value), bounds(plain, auc), figure(plain, m.macro.estimates[metrics.AUC].Value)}
		for _, e := range m.weighted.estimates[metrics.AUPRC:metrics.Accuracy] {
			cells = append(cells, figure(plain, e.Value))
		}
		if r.multiclass() {
			cells = append(cells, figure(plain, m.accuracy.Value))
		}
		fmt.Fprintln(table, strings.Join(append(cells, milliseconds(m.Latency), m.Decision), "\t"))
	}
	for index, p := range r.pairs() {
		if index == 0 {
			fmt.Fprintln(table, "\ndifference\tAUC\tinterval")
		}
		auc := p.difference(weighted)[metrics.AUC]
		fmt.Fprintf(table, "%s - %s\t%s\t%s\n", p.model.Name, p.base.Name, figure(signed, auc.Value), bounds(signed, auc))
	}
	return table.Flush()
}
