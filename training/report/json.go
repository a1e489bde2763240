package report

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"math"

	"github.com/currimae/currimae/training/metrics"
)

// jsonFormat is the version of metrics.json.
const jsonFormat = 1

type object = map[string]any

// JSON returns the content of metrics.json.
func (r *Report) JSON() ([]byte, error) {
	counts, named, models, differences := object{"evaluated": len(r.Labels)}, object{}, object{}, []object{}
	for _, group := range r.Data.Groups {
		counts[group.Key], named[group.Key] = len(group.Images), group.Images
	}
	for _, model := range r.Models {
		models[model.Name] = r.modelObject(model)
	}
	for _, p := range r.pairs() {
		classes := object{}
		for index, class := range r.Bundle.Classes {
			classes[class] = p.difference(ofClass(index)).object()
		}
		differences = append(differences, object{
			"model": p.model.Name, "minus": p.base.Name,
			"weighted": p.difference(weighted).object(), "macro": p.difference(macro).object(), "classes": classes,
		})
	}
	text, err := json.Marshal(struct {
		Generator   string   `json:"generator"`
		Format      int      `json:"format"`
		Bundle      Bundle   `json:"bundle"`
		Data        Data     `json:"data"`
		Images      object   `json:"images"`
		Warnings    []string `json:"warnings"`
		Bootstrap   object   `json:"bootstrap"`
		Models      object   `json:"models"`
		Differences []object `json:"differences"`
		Files       object   `json:"files"`
	}{
		Generator, jsonFormat, r.Bundle, r.Data, counts, r.Warnings,
		object{"resamples": r.Bootstrap.Resamples, "seed": r.Bootstrap.Seed, "confidence": metrics.Confidence, "unit": r.unit(), "units": r.Bootstrap.Units()},
		models, differences, named,
	}, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(text, '\n'), err
}

// unit is what the bootstrap draws.
func (r *Report) unit() string {
	for _, id := range r.Bootstrap.Patients {
		if id != "" {
			return "patient"
		}
	}
	return "image"
}

func (r *Report) modelObject(m *Model) object {
	classes := object{}
	for index, row := range m.classes {
		class := row.object()
		class["positives"], class["confusion"], class["reliability"] = row.TruePositives+row.FalseNegatives, row.Counts, row.Bins
		if class["threshold"] = nil; m.Thresholds != nil {
			class["threshold"] = m.Thresholds[index]
		}
		classes[r.Bundle.Classes[index]] = class
	}
	model := object{
		"members": m.Members, "decision": m.Decision, "latency_ms": nil,
		"weighted": m.weighted.object(), "macro": m.macro.object(), "classes": classes,
	}
	if m.Latency > 0 {
		model["latency_ms"] = m.Latency
	}
	if r.multiclass() {
		model["accuracy"], model["accuracy_interval"], model["confusion"] = number(m.accuracy.Value), interval(m.accuracy), m.confusion
	}
	return model
}

func (r row) object() object {
	figures := r.estimates.object()
	figures["brier"], figures["ece"] = number(r.Brier), number(r.ECE)
	return figures
}

func (e estimates) object() object {
	intervals := object{}
	figures := object{"intervals": intervals}
	for measure := range metrics.Measures {
		figures[measure.String()], intervals[measure.String()] = number(e[measure].Value), interval(e[measure])
	}
	return figures
}

func number(value float64) any {
	if math.IsNaN(value) {
		return nil
	}
	return value
}

func interval(e metrics.Estimate) any {
	if math.IsNaN(e.Low) {
		return nil
	}
	return []float64{e.Low, e.High}
}
