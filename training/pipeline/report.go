package pipeline

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/currimae/currimae/models/bundle"
)

// report prints a table of a bundle's models.
func report(w io.Writer, dir string, manifest bundle.Manifest) error {
	figure := func(value *float64) string {
		if value == nil {
			return "-"
		}
		return fmt.Sprintf("%.4f", *value)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "model\tval macro AUC\tval weighted AUPRC\texport error\tint8\tfp16\tmembers")
	for _, model := range manifest.Models {
		validation := cmp.Or(model.Validation, &bundle.Validation{})
		fmt.Fprintf(table, "%s\t%s\t%s\t%.1e\t%s\t%s\t%s\n", model.Name, figure(validation.MacroAUC), figure(validation.WeightedAUPRC),
			model.ExportError, verdict(manifest, model, bundle.Int8), verdict(manifest, model, bundle.FP16), cmp.Or(strings.Join(model.Members, " "), "-"))
	}
	fmt.Fprintf(table, "\nBundle: %s (default model %s)\n", dir, manifest.Default)
	return table.Flush()
}

// verdict says whether a reduced precision may be served, and how far its scores are from fp32's at most.
func verdict(manifest bundle.Manifest, model bundle.Model, precision bundle.Precision) string {
	agreement, written := model.Precisions[precision]
	switch {
	case !written:
		return "-"
	case manifest.CheckPrecision(model, precision) != nil:
		return fmt.Sprintf("refused ±%.4f", agreement.LargestDifference)
	}
	return fmt.Sprintf("ok ±%.4f", agreement.LargestDifference)
}
