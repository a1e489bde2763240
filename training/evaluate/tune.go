package evaluate

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/metrics"
	"github.com/currimae/currimae/training/report"
)

const (
	tuningFile   = "tuning.json"
	tuningFormat = 1
)

// Rule is a way to choose thresholds, and the flag that names it. The zero value tunes nothing.
type Rule struct {
	name string
	// choose is nil for the rule that takes tuned thresholds away.
	choose func(metrics.Curve) (threshold float32, found bool)
}

// Set reads youden, sensitivity=SHARE or reset.
func (r *Rule) Set(text string) error {
	share, targeted := strings.CutPrefix(text, "sensitivity=")
	switch target, err := strconv.ParseFloat(share, 64); {
	case text == "youden":
		*r = Rule{text, metrics.Curve.Youden}
	case text == "reset":
		*r = Rule{name: text}
	case targeted && err == nil && target > 0 && target <= 1:
		*r = Rule{text, func(curve metrics.Curve) (float32, bool) { return curve.Reaching(target) }}
	default:
		return errors.New("write youden, reset, or a sensitivity up to 1 such as sensitivity=0.9")
	}
	return nil
}

// Type names the flag's value in the help.
func (r *Rule) Type() string { return "RULE" }

func (r *Rule) String() string { return r.name }

// tuningRecord is a file of the bundle that says where its models' thresholds came from.
type tuningRecord struct {
	Format int `json:"format"`
	// Rules holds each tuned model's rule.
	Rules map[string]string `json:"rules"`
	// Versions lists those that the bundle had before each tuning. They gave the same scores.
	Versions []string `json:"earlier_versions"`
}

func readTuning(b *bundle.Bundle) (tuningRecord, error) {
	record := tuningRecord{Format: tuningFormat, Rules: map[string]string{}}
	if _, tuned := b.SHA256[tuningFile]; !tuned {
		return record, nil
	}
	text, err := b.Read(tuningFile)
	if err == nil && (json.Unmarshal(text, &record) != nil || record.Format != tuningFormat || record.Rules == nil) {
		err = fmt.Errorf("the bundle's %s is not in a format that this release reads", tuningFile)
	}
	return record, err
}

// tune stores thresholds in the bundle. The images count as validation images from then on, so that they cannot
// pass for a test.
func (e *evaluation) tune(context.Context) error {
	if e.Tune.name == "" {
		return nil
	}
	thresholds, files := map[string]map[string]float32{}, map[string][]byte{}
	for _, name := range e.models {
		thresholds[name] = nil
		delete(e.tuning.Rules, name)
	}
	if e.Tune.choose != nil {
		if err := e.chooseThresholds(thresholds); err != nil {
			return err
		}
		for _, image := range e.scored() {
			if image.digest != "" {
				e.uses.Add(bundle.Validated, []string{image.digest})
			}
		}
		files[bundle.UsesFile] = e.uses.Encode()
	}
	e.tuning.Versions = append(e.tuning.Versions, e.bundle.Version())
	files[tuningFile], _ = json.Marshal(e.tuning, json.Deterministic(true)) // plain values
	dir := e.Engine.Bundles[0].Dir
	_, err := e.bundle.Amend(dir, bundle.Amendment{Files: files, Manifest: func(m *bundle.Manifest) {
		for index, model := range m.Models {
			if tuned, wanted := thresholds[model.Name]; wanted {
				m.Models[index].Thresholds = tuned
			}
		}
	}})
	if err == nil {
		e.bundle, err = bundle.Open(dir)
	}
	if err != nil {
		return fmt.Errorf("storing the thresholds: %w", err)
	}
	slog.Info("stored the thresholds", "bundle", dir, "version", e.bundle.Version())
	return nil
}

func (e *evaluation) chooseThresholds(thresholds map[string]map[string]float32) error {
	if !metrics.Rankable(e.report.Labels) {
		return errors.New("nothing can be tuned: no class has both positive and negative images")
	}
	untuned, unsure := map[string]bool{}, map[string]bool{}
	for _, model := range e.report.Models {
		tuned := map[string]float32{}
		for index, class := range e.bundle.Classes {
			curve := metrics.NewCurve(model.Scores, e.report.Labels, index)
			threshold, found := e.Tune.choose(curve)
			if !found {
				untuned[class] = true
			} else if tuned[class] = threshold; curve.Positives() < report.FewPositives {
				unsure[class] = true
			}
		}
		if len(tuned) > 0 {
			thresholds[model.Name], e.tuning.Rules[model.Name] = tuned, e.Tune.name
		}
	}
	e.warn("The thresholds were tuned on these very images, so they will probably do worse on others.")
	if len(unsure) > 0 {
		e.warn("The thresholds of %s rest on fewer than %d positive images.", strings.Join(slices.Sorted(maps.Keys(unsure)), ", "), report.FewPositives)
	}
	if len(untuned) > 0 {
		e.warn("No threshold was tuned for %s, in some or all models: there are no positives or no negatives, or the scores are no better than chance.",
			strings.Join(slices.Sorted(maps.Keys(untuned)), ", "))
	}
	return nil
}

// decision says in a few words how a model's scores become calls.
func (e *evaluation) decision(model bundle.Model) string {
	thresholds := e.bundle.ThresholdsOf(model)
	switch rule := e.tuning.Rules[model.Name]; {
	case thresholds == nil:
		return "the likeliest class"
	case len(model.Thresholds) > 0 && rule != "":
		return "thresholds tuned for " + strings.NewReplacer("youden", "Youden's index", "=", " ").Replace(rule)
	case slices.Min(thresholds) == slices.Max(thresholds):
		return fmt.Sprint("threshold ", thresholds[0])
	}
	return "the bundle's thresholds"
}
