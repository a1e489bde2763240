package httpapi

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image/png"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
)

// maxPicture is the longest side of a picture that can be asked for.
const maxPicture = 2048

type prediction struct {
	// Error is the first fault among the results.
	Error     *problem         `json:"error,omitzero"`
	Model     string           `json:"model"`
	Version   string           `json:"version"`
	Task      bundle.Task      `json:"task"`
	Precision bundle.Precision `json:"precision"`
	Results   []result         `json:"results"`
}

// result is a frame, a hip, or a failed file of a multipart request.
type result struct {
	File      *int                    `json:"file,omitzero"`
	Name      string                  `json:"name,omitzero"`
	Frame     *int                    `json:"frame,omitzero"`
	Hip       landmarks.Side          `json:"hip,omitzero"`
	Box       []int                   `json:"box,omitzero"`
	Scores    object[float32]         `json:"scores,omitzero"`
	Positive  []string                `json:"positive,omitzero"`
	Members   object[object[float32]] `json:"members,omitzero"`
	Attention [][]float32             `json:"attention,omitzero"`
	Size      []int                   `json:"size,omitzero"`
	Picture   string                  `json:"picture,omitzero"`
	Error     *problem                `json:"error,omitzero"`
}

func (a *API) predict(c *call) (any, error) {
	request := a.requestFor(c)
	if err := readExtras(c, &request); err != nil {
		return nil, err
	}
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
	outcomes, err := a.scoreUpload(c.Request.Context(), request, sent)
	if err != nil {
		return nil, err
	}
	if sent.names == nil && outcomes[0].Err != nil {
		return nil, outcomes[0].Err
	}
	c.Header("Server-Timing", serverTiming(outcomes))
	reply := newPrediction(c.model, outcomes, sent.names)
	if reply.Error != nil {
		return reply, *reply.Error
	}
	return reply, nil
}

// readExtras reads what the query asks for besides the scores.
func readExtras(c *call, request *engine.Request) (err error) {
	if text, asked := c.GetQuery("attention"); asked {
		if request.Attention, err = strconv.ParseBool(text); err != nil {
			return errBadRequest("attention must be true or false")
		}
	}
	if text, asked := c.GetQuery("picture"); asked {
		if request.Picture, err = strconv.Atoi(text); err != nil || request.Picture < 1 || request.Picture > maxPicture {
			return errBadRequest("picture must be a number of pixels from 1 to %d", maxPicture)
		}
	}
	return nil
}

// serverTiming adds up the frames' times, as a header of the W3C's Server Timing.
func serverTiming(outcomes []engine.Outcome) string {
	var queue, decode, inference time.Duration
	for _, outcome := range outcomes {
		for _, result := range outcome.Results {
			queue, decode, inference = queue+result.Timing.Queue, decode+result.Timing.Decode, inference+result.Timing.Inference
		}
	}
	return fmt.Sprintf("queue;dur=%.2f, decode;dur=%.2f, inference;dur=%.2f", 1000*queue.Seconds(), 1000*decode.Seconds(), 1000*inference.Seconds())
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
			origin.Error = new(explainPart("file", index, outcome.Err))
			reply.Results = append(reply.Results, origin)
		}
	}
	if first := slices.IndexFunc(reply.Results, func(r result) bool { return r.Error != nil }); first >= 0 {
		reply.Error = reply.Results[first].Error
	}
	return reply
}

func (r result) with(scored engine.Result) result {
	r.Frame, r.Hip = &scored.Frame, scored.Hip
	if scored.Picture != nil {
		var file bytes.Buffer
		_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, scored.Picture) // a buffer takes any write
		r.Size, r.Picture = []int{scored.Size.X, scored.Size.Y}, "data:image/png;base64,"+base64.StdEncoding.EncodeToString(file.Bytes())
	}
	if scored.Scores == nil {
		r.Error = new(explainPart("frame", scored.Frame, scored.Declined))
		if scored.Hip != "" {
			r.Error = new(explainAs(string(scored.Hip)+" hip", scored.Declined))
		}
		return r
	}
	classes := scored.Model.Bundle.Classes
	r.Box = []int{scored.Box.Min.X, scored.Box.Min.Y, scored.Box.Max.X, scored.Box.Max.Y}
	r.Scores = object[float32]{classes, scored.Scores}
	r.Positive = scored.Model.Positive(scored.Scores)
	r.Members.names = scored.Model.Members
	for _, scores := range scored.Members {
		r.Members.values = append(r.Members.values, object[float32]{classes, scores})
	}
	if side := int(math.Sqrt(float64(len(scored.Attention)))); side > 0 {
		r.Attention = slices.Collect(slices.Chunk(scored.Attention, side))
	}
	return r
}
