package study

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// column is a figure as the tables show it: divided by unit, to some decimals.
type column struct {
	key, title string
	unit       float64
	decimals   int
}

var (
	accuracyColumns = []column{
		{"auc", "AUC", 1, 3}, {"auprc", "AUPRC", 1, 3}, {"sensitivity", "Sensitivity", 1, 3}, {"precision", "Precision", 1, 3},
		{"f1", "F1", 1, 3}, {"macro_auc", "Macro AUC", 1, 3}, {"accuracy", "Accuracy", 1, 3},
	}
	costColumns = []column{
		{"parameters", "Parameters, M", 1e6, 2}, {"multiply_adds", "FLOPs, G", 1e9, 3}, {"file_bytes", "File, MiB", 1 << 20, 1},
		{"pretraining_epoch_seconds", "Pretraining epoch, s", 1, 2}, {"finetuning_epoch_seconds", "Fine-tuning epoch, s", 1, 2},
		{"training_seconds", "All training, min", 60, 1}, {"peak_bytes", "Peak memory, MiB", 1 << 20, 0}, {"latency_ms", "Latency, ms", 1, 2},
	}
	// markup is what could make more than text of a class's name.
	markup = regexp.MustCompile("[\\\\|*_`<>&~$!\\[\\]]")
)

// Report writes the tables of the tasks that are finished, and prints all but the confusion matrices.
func (s *Study) Report(ctx context.Context) error { return s.write(ctx, s.Results) }

// write takes turns with other tasks, so that the last to write has read every result.
func (s *Study) write(ctx context.Context, printTo io.Writer) error {
	return locked(ctx, filepath.Join(s.Out, ".lock"), "waiting for another task to write the tables", func() error {
		sum, err := s.summarise()
		if err != nil {
			return err
		}
		text, err := json.MarshalIndent(sum, "", "  ")
		if err != nil {
			return err
		}
		headline := sum.headline()
		for name, content := range map[string][]byte{"study.json": append(text, '\n'), "study.md": slices.Concat(headline, sum.confusions()), "study.csv": sum.csv()} {
			if err := writeFile(filepath.Join(s.Out, name), content); err != nil {
				return err
			}
		}
		_, err = printTo.Write(headline)
		return err
	})
}

// shown leaves out the snapshots, which are there to be members.
func (s *summary) shown() []*row {
	return slices.DeleteFunc(slices.Clone(s.Rows), func(r *row) bool { return strings.HasPrefix(r.Model, "snapshot-") })
}

func (s *summary) headline() []byte {
	var text bytes.Buffer
	if text.WriteString("# Study\n\n"); !s.Complete {
		fmt.Fprintf(&text, "**Unfinished: %d of %d tasks.** Missing: %s.\n\n", s.Tasks-len(s.Unfinished), s.Tasks, strings.Join(s.Unfinished, ", "))
	}
	fmt.Fprintf(&text, "Mean ± standard deviation over seeds, on %d test images. Classes are weighted by their positives, except in the macro AUC.\n", s.TestImages)
	s.figures(&text, accuracyColumns, true)
	text.WriteString("\n## Costs\n\nMeans over seeds. FLOPs are multiply-adds for one image.\n")
	s.figures(&text, costColumns, false)
	return text.Bytes()
}

func (s *summary) figures(w io.Writer, columns []column, deviations bool) {
	table := [][]string{{"Variant", "Model", "Seeds"}}
	for _, r := range s.shown() {
		table = append(table, []string{r.Variant, r.Model, fmt.Sprint(len(r.Seeds))})
	}
	for _, c := range columns {
		if !slices.ContainsFunc(s.Rows, func(r *row) bool { return r.Figures[c.key] != nil }) {
			continue
		}
		table[0] = append(table[0], c.title)
		for i, r := range s.shown() {
			cell := "-"
			if figure := r.Figures[c.key]; figure != nil {
				if cell = fmt.Sprintf("%.*f", c.decimals, figure.Mean/c.unit); deviations && figure.Deviation != nil {
					cell += fmt.Sprintf(" ± %.*f", c.decimals, *figure.Deviation/c.unit)
				}
			}
			table[1+i] = append(table[1+i], cell)
		}
	}
	writeMarkdown(w, table, 2)
}

func (s *summary) confusions() []byte {
	var text bytes.Buffer
	text.WriteString("\n## Confusion matrices\n\nPooled over seeds. A row is the truth, and shows the share of its images that got each call.\n")
	for _, r := range s.shown() {
		fmt.Fprintf(&text, "\n### %s: %s\n", r.Variant, r.Model)
		table := [][]string{append([]string{"Truth"}, s.Calls...)}
		for truth, shares := range r.Shares {
			cells := slices.Repeat([]string{"-"}, len(s.Calls))
			for call, share := range shares {
				cells[call] = fmt.Sprintf("%.3f", share)
			}
			table = append(table, append([]string{s.Truths[truth]}, cells...))
		}
		writeMarkdown(&text, table, 1)
	}
	return text.Bytes()
}

// writeMarkdown writes a table whose first columns are names, and the rest numbers.
func writeMarkdown(w io.Writer, table [][]string, names int) {
	fmt.Fprintln(w)
	for i, cells := range table {
		for _, cell := range cells {
			fmt.Fprintf(w, "| %s ", markup.ReplaceAllString(strings.Join(strings.Fields(cell), " "), `\$0`))
		}
		if fmt.Fprintln(w, "|"); i == 0 {
			fmt.Fprintln(w, strings.Repeat("|---", names)+strings.Repeat("|--:", len(cells)-names)+"|")
		}
	}
}

// csv has a row for each figure of each model. No cell needs quoting.
func (s *summary) csv() []byte {
	text := []byte("variant,model,figure,seeds,mean,deviation\n")
	for _, r := range s.Rows {
		for _, c := range slices.Concat(accuracyColumns, costColumns) {
			if figure := r.Figures[c.key]; figure != nil {
				if text = fmt.Appendf(text, "%s,%s,%s,%d,%.10g,", r.Variant, r.Model, c.key, len(figure.Values), figure.Mean); figure.Deviation != nil {
					text = fmt.Appendf(text, "%.10g", *figure.Deviation)
				}
				text = append(text, '\n')
			}
		}
	}
	return text
}
