package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/currimae/currimae/training/metrics"
)

// FewPositives is the size below which a class's figures are marked as unsure.
const FewPositives = 10

var measureTitles = []string{"AUC", "AUPRC", "Sensitivity", "Specificity", "Precision", "F1", "Accuracy"}

type table struct {
	Caption string
	Columns []string
	Rows    []tableRow
}

type tableRow struct {
	Name, Remark string
	Featured     bool
	Cells        []cell
}

type cell struct {
	Text, Below string
	// Tone is a class of the style sheet, and Shade from 0 to 1 is the depth of the background.
	Tone  string
	Shade float64
}

func estimateCells(format string, all ...metrics.Estimate) (cells []cell) {
	for _, e := range all {
		cells = append(cells, cell{Text: figure(format, e.Value), Below: bounds(format, e)})
	}
	return cells
}

func (r row) cells() []cell {
	return append(estimateCells(plain, r.estimates[:]...), cell{Text: figure(plain, r.Brier)}, cell{Text: figure(plain, r.ECE)})
}

func (r *Report) meansTable(caption string, of func(*Model) row) table {
	t := table{Caption: caption, Columns: slices.Concat([]string{"Model"}, measureTitles, []string{"Brier", "ECE"})}
	for _, m := range r.Models {
		means := of(m)
		if r.multiclass() {
			means.estimates[metrics.Accuracy] = m.accuracy
		}
		line := tableRow{Name: m.Name, Cells: means.cells(), Featured: m.Name == r.Bundle.Default}
		if len(m.Members) > 0 {
			line.Remark = fmt.Sprint(len(m.Members), " networks")
		}
		t.Rows = append(t.Rows, line)
	}
	return t
}

func (r *Report) differencesTable() table {
	shown := measureTitles[:metrics.Accuracy]
	t := table{Caption: "Differences in the weighted means", Columns: slices.Concat([]string{"Models"}, shown, []string{"Latency"})}
	for _, p := range r.pairs() {
		differences := p.difference(weighted)
		cells := estimateCells(signed, differences[:len(shown)]...)
		for index := range cells {
			if differences[index].Low > 0 {
				cells[index].Tone = "better"
			} else if differences[index].High < 0 {
				cells[index].Tone = "worse"
			}
		}
		cost := cell{Text: absent}
		if p.base.Latency > 0 {
			cost.Text = fmt.Sprintf("× %.1f", p.model.Latency/p.base.Latency)
		}
		t.Rows = append(t.Rows, tableRow{Name: p.model.Name + " − " + p.base.Name, Cells: append(cells, cost)})
	}
	return t
}

func (r *Report) classesTable(m *Model) table {
	t := table{Caption: "Each class against the rest", Columns: slices.Concat([]string{"Class"}, measureTitles, []string{"Brier", "ECE"})}
	for index, class := range m.classes {
		positives := class.TruePositives + class.FalseNegatives
		line := tableRow{Name: r.Bundle.Classes[index], Remark: counted(positives, "positive"), Cells: class.cells()}
		if positives == 0 { // the means count it as 0, but nothing was measured
			line.Cells[metrics.Sensitivity] = cell{Text: absent}
		} else if positives < FewPositives {
			line.Remark = "only " + line.Remark
		}
		t.Rows = append(t.Rows, line)
	}
	return t
}

// matrix shades each count by its share of the row.
func matrix(caption string, rows, columns []string, counts [][]int) table {
	t := table{Caption: caption, Columns: append([]string{""}, columns...)}
	for index, line := range counts {
		total, cells := 0, make([]cell, len(line))
		for _, count := range line {
			total += count
		}
		for column, count := range line {
			cells[column].Text = strconv.Itoa(count)
			if total > 0 {
				share := float64(count) / float64(total)
				cells[column].Shade, cells[column].Below = share, fmt.Sprintf("%.0f%%", 100*share)
			}
		}
		t.Rows = append(t.Rows, tableRow{Name: rows[index], Cells: cells})
	}
	return t
}

func (r *Report) matrices(m *Model) (tables []table) {
	classes := r.Bundle.Classes
	if len(classes) > maxPlottedClasses {
		return nil
	}
	if r.multiclass() {
		tables = append(tables, matrix("Likeliest class", classes, classes, m.confusion))
	}
	for index, threshold := range m.Thresholds {
		c := m.classes[index]
		tables = append(tables, matrix(fmt.Sprintf("%s ≥ %.3g", classes[index], threshold), []string{"Present", "Absent"}, []string{"Called", "Not called"},
			[][]int{{c.TruePositives, c.FalseNegatives}, {c.FalsePositives, c.TrueNegatives}}))
	}
	return tables
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}
