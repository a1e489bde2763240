package httpapi

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
)

type prediction struct {
	// Error is the first fault among the files of a multipart request.
	Error     *problem         `json:"error,omitzero"`
	Model     string           `json:"model"`
	Version   string           `json:"version"`
	Task      bundle.Task      `json:"task"`
	Precision bundle.Precision `json:"precision"`
	Results   []result         `json:"results"`
}

// result is a scored frame, or a failed file of a multipart request.
type result struct {
	File     *int                    `json:"file,omitzero"`
	Name     string                  `json:"name,omitzero"`
	Frame    *int                    `json:"frame,omitzero"`
	Box      []int                   `json:"box,omitzero"`
	Scores   object[float32]         `json:"scores,omitzero"`
	Positive []string                `json:"positive,omitzero"`
	Members  object[object[float32]] `json:"members,omitzero"`
	Error    *problem                `json:"error,omitzero"`
}

// object is a JSON object that keeps the order of its names.
type object[T any] struct {
	names  []string
	values []T
}

func (o object[T]) IsZero() bool { return len(o.names) == 0 }

func (o object[T]) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := encoder.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for index, name := range o.names {
		if err := encoder.WriteToken(jsontext.String(name)); err != nil {
			return err
		}
		if err := json.MarshalEncode(encoder, o.values[index]); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndObject)
}

func (a *API) predict(c *call) (any, error) {
	content, length, err := c.body.content()
	if err != nil {
		return nil, err
	}
	sent, err := readFiles(content, length, c.GetHeader("Content-Type"), c.uploads)
	if err != nil {
		return nil, err
	}
	if err := c.body.finish(); err != nil {
		return nil, err
	}
	outcomes, err := a.engine.ScoreFiles(c.Request.Context(), engine.For(c.model), sent.files...)
	if err != nil {
		return nil, err
	}
	if sent.names == nil && outcomes[0].Err != nil {
		return nil, outcomes[0].Err
	}
	reply := newPrediction(c.model, outcomes, sent.names)
	if reply.Error != nil {
		return reply, *reply.Error
	}
	return reply, nil
}

func newPrediction(model *engine.Model, outcomes []engine.Outcome, names []string) prediction {
	reply := prediction{Model: model.Name, Version: model.Bundle.Version(), Task: model.Bundle.Task, Precision: model.Precision}
	for index, outcome := range outcomes {
		var origin result
		if names != nil {
			origin = result{File: &index, Name: names[index]}
		}
		for _, scored := range outcome.Results {
			reply.Results = append(reply.Results, origin.with(scored))
		}
		if outcome.Err != nil {
			origin.Error = new(explainFile(index, outcome.Err))
			reply.Results = append(reply.Results, origin)
			if reply.Error == nil {
				reply.Error = origin.Error
			}
		}
	}
	return reply
}

func (r result) with(scored engine.Result) result {
	manifest := scored.Model.Bundle
	r.Frame = &scored.Frame
	r.Box = []int{scored.Box.Min.X, scored.Box.Min.Y, scored.Box.Max.X, scored.Box.Max.Y}
	r.Scores = object[float32]{manifest.Classes, scored.Scores}
	r.Positive = scored.Model.Positive(scored.Scores)
	r.Members.names = scored.Model.Members
	for _, scores := range scored.Members {
		r.Members.values = append(r.Members.values, object[float32]{manifest.Classes, scores})
	}
	return r
}
