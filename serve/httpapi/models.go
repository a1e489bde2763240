package httpapi

import (
	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/onnxrt"
)

type modelList struct {
	Default string             `json:"default,omitzero"`
	Models  []modelDescription `json:"models"`
}

type modelDescription struct {
	Name       string             `json:"name"`
	Version    string             `json:"version"`
	Task       bundle.Task        `json:"task"`
	Precision  bundle.Precision   `json:"precision"`
	Device     onnxrt.Device      `json:"device"`
	Classes    []string           `json:"classes"`
	Thresholds object[float32]    `json:"thresholds,omitzero"`
	Members    []string           `json:"members,omitzero"`
	Preprocess dicomio.Preprocess `json:"preprocess"`
	Accept     accept.Rules       `json:"accept,omitzero"`
	PixelCheck bool               `json:"pixel_check"`
	Validation *bundle.Validation `json:"validation,omitzero"`
	Agreement  bundle.Agreement   `json:"agreement,omitzero"`
}

func (a *API) listModels(c *call) (any, error) {
	if err := a.awaitStart(c); err != nil {
		return nil, err
	}
	catalog, release := a.backend.Hold()
	defer release()
	var list modelList
	if model, err := catalog.Model(bundle.DefaultAlias); err == nil {
		list.Default = model.Name
	}
	for _, model := range catalog.Models() {
		list.Models = append(list.Models, a.describe(model))
	}
	return list, nil
}

func (a *API) describeModel(c *call) (any, error) { return a.describe(c.model), nil }

func (a *API) describe(model *engine.Model) modelDescription {
	manifest := model.Bundle
	description := modelDescription{
		Name: model.Name, Version: manifest.Version(), Task: manifest.Task, Precision: model.Precision,
		Device: a.backend.Config().Runtime.Device, Classes: manifest.Classes, Members: model.Members,
		Accept: manifest.Accept, PixelCheck: manifest.HasPixelCheck(),
		Preprocess: manifest.Preprocess, Validation: model.Record.Validation, Agreement: model.Record.Precisions[model.Precision],
	}
	if thresholds := manifest.ThresholdsOf(model.Record); thresholds != nil {
		description.Thresholds = object[float32]{manifest.Classes, thresholds}
	}
	return description
}
