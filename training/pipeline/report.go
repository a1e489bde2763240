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
	fmt.Fprintln(table, "model\tval macro AUC\tval weighted AUPRC\texport error\tmembers")
	for _, model := range manifest.Models {
		validation := cmp.Or(model.Validation, &bundle.Validation{})
		fmt.Fprintf(table, "%s\t%s\t%s\t%.1e\t%s\n", model.Name, figure(validation.MacroAUC), figure(validation.WeightedAUPRC),
			model.ExportError, cmp.Or(strings.Join(model.Members, " "), "-"))
	}
	fmt.Fprintf(table, "\nBundle: %s (default model %s)\n", dir, manifest.Default)
	return table.Flush()
}
