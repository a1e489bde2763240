package study

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/evaluate"
	"github.com/currimae/currimae/training/metrics"
	"github.com/currimae/currimae/training/run"
)

// format is the version of a task's result, and of the study's JSON.
const format = 1

// result is what a finished task adds to the tables.
type result struct {
	Format int `json:"format"`
	// Bundle is the version that was evaluated.
	Bundle string `json:"bundle"`
	subject
	Models []measured `json:"models"`
}

// subject is what all the results of a table must have in common.
type subject struct {
	Task       bundle.Task `json:"task"`
	Classes    []string    `json:"classes"`
	TestImages int         `json:"test_images"`
	TestData   string      `json:"test_data"`
}

// measured is one model of one task.
type measured struct {
	Name string `json:"name"`
	// Figures holds those of the columns that are defined, by their keys.
	Figures map[string]float64 `json:"figures"`
	// Confusion has the rows and columns that subject.sides names.
	Confusion [][]int `json:"confusion"`
}

// sides names the truths and the calls of a confusion matrix. That of a multi-label task has two rows for each label.
func (s subject) sides() (rows, columns []string) {
	if s.Task == bundle.MultiClass {
		return s.Classes, s.Classes
	}
	for _, class := range s.Classes {
		rows = append(rows, class+" present", class+" absent")
	}
	return rows, []string{"present", "absent"}
}

// evaluation is the part of eval's JSON that a study reads.
type evaluation struct {
	Images struct{ Evaluated int }
	Models map[string]struct {
		Weighted, Macro struct{ AUC, AUPRC, Sensitivity, Precision, F1 *float64 }
		Accuracy        *float64
		Latency         *float64 `json:"latency_ms"`
		Confusion       [][]int
		Classes         map[string]struct{ Confusion metrics.Counts }
	}
}

func (t task) resultPath() string { return filepath.Join(t.Out, "result.json") }

// readResult is nil unless the task has been evaluated with the networks that it now has, on today's test split.
func (t task) readResult() (*result, error) {
	var r result
	err := run.ReadJSON(t.resultPath(), &r)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if r.Format != format {
		return nil, fmt.Errorf("%s has format %d, and this release reads %d", t.resultPath(), r.Format, format)
	}
	if t.testData != "" && t.testData != r.TestData {
		return nil, nil
	}
	hasStudent := slices.ContainsFunc(r.Models, func(m measured) bool { return m.Name == export.Student })
	exported, err := bundle.Open(run.Dir(t.Out).Bundle())
	if current := err == nil && exported.Version() == r.Bundle && hasStudent == t.recipe.HasStudent(); !current {
		return nil, nil
	}
	return &r, nil
}

func (t task) writeResult(exported *bundle.Bundle) error {
	var found evaluation
	if err := run.ReadJSON(filepath.Join(t.evaluation(), evaluate.MetricsFile), &found); err != nil {
		return err
	}
	r := result{Format: format, Bundle: exported.Version(), subject: subject{exported.Task, exported.Classes, found.Images.Evaluated, t.testData}}
	for _, model := range exported.Models {
		figures, err := t.costs(exported, model)
		if err != nil {
			return err
		}
		e := found.Models[model.Name]
		for key, value := range map[string]*float64{
			"auc": e.Weighted.AUC, "auprc": e.Weighted.AUPRC, "sensitivity": e.Weighted.Sensitivity, "precision": e.Weighted.Precision,
			"f1": e.Weighted.F1, "macro_auc": e.Macro.AUC, "accuracy": e.Accuracy, "latency_ms": e.Latency,
		} {
			if value != nil {
				figures[key] = *value
			}
		}
		for _, class := range r.Classes {
			if c := e.Classes[class].Confusion; r.Task == bundle.MultiLabel {
				e.Confusion = append(e.Confusion, []int{c.TruePositives, c.FalseNegatives}, []int{c.FalsePositives, c.TrueNegatives})
			}
		}
		r.Models = append(r.Models, measured{model.Name, figures, e.Confusion})
	}
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(t.resultPath(), append(text, '\n'))
}

func writeFile(path string, data []byte) error {
	return renameio.WriteFile(path, data, 0o644, renameio.WithTempDir(filepath.Dir(path)))
}
