package oip

import (
	"cmp"
	"encoding/binary"
	"encoding/json/v2"
	"fmt"
	"math"
	"slices"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
)

type responseMessage struct {
	Model   string          `json:"model_name"`
	Version string          `json:"model_version"`
	ID      string          `json:"id,omitzero"`
	Outputs []outputMessage `json:"outputs"`
}

type outputMessage struct {
	Name       string         `json:"name"`
	Datatype   string         `json:"datatype"`
	Shape      []int          `json:"shape"`
	Parameters map[string]int `json:"parameters,omitzero"`
	Data       any            `json:"data,omitzero"`
}

// Respond writes the JSON of the reply, with a row for each result, and the binary tensor that follows it if
// the request asked for one.
func (r Request) Respond(model *engine.Model, results []engine.Result) (text, tensor []byte, err error) {
	output, tensor := scoresOutput(results)
	if r.topClasses > 0 {
		output, tensor = classesOutput(results, min(r.topClasses, len(model.Bundle.Classes)))
	}
	if r.binaryOutput {
		output.Data, output.Parameters = nil, map[string]int{"binary_data_size": len(tensor)}
	} else {
		tensor = nil
	}
	text, err = json.Marshal(responseMessage{model.Name, model.Bundle.Version(), r.ID, []outputMessage{output}})
	return text, tensor, err
}

func scoresOutput(results []engine.Result) (outputMessage, []byte) {
	var scores []float32
	var tensor []byte
	for _, result := range results {
		for _, score := range result.Scores {
			scores, tensor = append(scores, score), binary.LittleEndian.AppendUint32(tensor, math.Float32bits(score))
		}
	}
	shape := []int{len(results), len(results[0].Scores)}
	return outputMessage{Name: bundle.OutputScores, Datatype: typeFloat, Shape: shape, Data: scores}, tensor
}

// classesOutput gives each image's likeliest classes as "score:index:name".
func classesOutput(results []engine.Result, count int) (outputMessage, []byte) {
	var labels []string
	var tensor []byte
	for _, result := range results {
		order := make([]int, len(result.Scores))
		for class := range order {
			order[class] = class
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(result.Scores[b], result.Scores[a]) })
		for _, class := range order[:count] {
			label := fmt.Sprintf("%v:%d:%s", result.Scores[class], class, result.Model.Bundle.Classes[class])
			labels = append(labels, label)
			tensor = append(binary.LittleEndian.AppendUint32(tensor, uint32(len(label))), label...)
		}
	}
	return outputMessage{Name: bundle.OutputScores, Datatype: typeBytes, Shape: []int{len(results), count}, Data: labels}, tensor
}
