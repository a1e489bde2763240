package oip

import (
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
)

const platform = "onnx_onnxv1"

// Object is a JSON object.
type Object = map[string]any

// ServerMetadata describes the server.
func ServerMetadata(version string) Object {
	return Object{"name": "currimae", "version": version, "extensions": []string{"binary_tensor_data", "classification", "model_configuration", "model_repository"}}
}

// ModelMetadata describes a model. It lists the input only as a tensor, as generic clients send every input listed.
func ModelMetadata(model *engine.Model) Object {
	size := model.Bundle.Preprocess.Size
	return Object{
		"name": model.Name, "versions": []string{model.Bundle.Version()}, "platform": platform,
		"inputs":  []Object{{"name": bundle.InputImage, "datatype": typeFloat, "shape": []int{-1, 1, size, size}}},
		"outputs": []Object{{"name": bundle.OutputScores, "datatype": typeFloat, "shape": []int{-1, len(model.Bundle.Classes)}}},
	}
}

// ModelConfig holds the part of Triton's model configuration that its clients read.
func ModelConfig(model *engine.Model) Object {
	size := model.Bundle.Preprocess.Size
	return Object{
		"name": model.Name, "platform": platform, "max_batch_size": MaxBatch,
		"input":  []Object{{"name": bundle.InputImage, "data_type": "TYPE_" + typeFloat, "format": "FORMAT_NCHW", "dims": []int{1, size, size}}},
		"output": []Object{{"name": bundle.OutputScores, "data_type": "TYPE_" + typeFloat, "dims": []int{len(model.Bundle.Classes)}}},
	}
}

// Index lists the models as Triton's repository index does.
func Index(models []*engine.Model) []Object {
	index := make([]Object, len(models))
	for position, model := range models {
		index[position] = Object{"name": model.Name, "version": model.Bundle.Version(), "state": "READY"}
	}
	return index
}
