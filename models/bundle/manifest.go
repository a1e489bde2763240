// Package bundle reads and writes the folder of ONNX files and its manifest that the server loads.
package bundle

import (
	"slices"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/accept"
)

// Format is the version of the manifest that this release writes.
const Format = 1

// ManifestFile is the name of the manifest inside a bundle.
const ManifestFile = "manifest.json"

// DefaultAlias stands for a bundle's default model wherever a model is named.
const DefaultAlias = "default"

// Names of the tensors in every ONNX file of a bundle.
const (
	InputImage     = "image"    // float32 [batch,1,size,size] in 0..1
	OutputScores   = "scores"   // float32 [batch,classes], after sigmoid or softmax
	OutputFeatures = "features" // float32 [batch,width]; single networks only
	// OutputAttention is float32 [batch,grid,grid]; single transformers only.
	OutputAttention = "attention"
)

// Task says how logits become scores.
type Task string

// The tasks.
const (
	MultiLabel Task = "multilabel" // sigmoid
	MultiClass Task = "multiclass" // softmax
)

// Manifest describes a bundle.
type Manifest struct {
	Format  int      `json:"format"`
	Task    Task     `json:"task"`
	Classes []string `json:"classes"`
	// Thresholds holds the scores from which classes are positive, for every model that has none of its own.
	Thresholds map[string]float32 `json:"thresholds,omitempty"`
	Preprocess dicomio.Preprocess `json:"preprocess"`
	// Accept says which DICOM files the bundle is meant for.
	Accept  accept.Rules `json:"accept,omitzero"`
	Default string       `json:"default"`
	Models  []Model      `json:"models"`
	// SHA256 maps the name of every other file in the bundle to its digest.
	SHA256 map[string]string `json:"sha256"`
}

// Model is one network, or an ensemble that averages the scores of networks. Its file is Name + ".onnx".
type Model struct {
	Name string `json:"name"`
	// Members names the networks of an ensemble, and is empty for a single network.
	Members []string `json:"members,omitempty"`
	// Thresholds were tuned for this model on validation images.
	Thresholds map[string]float32 `json:"thresholds,omitempty"`
	// Validation is absent where the model was exported without labelled images.
	Validation *Validation `json:"validation,omitempty"`
	// ExportError is the largest difference from GoMLX's scores that export saw.
	ExportError float64 `json:"export_error"`
	// Precisions records how closely each reduced precision follows fp32.
	Precisions map[Precision]Agreement `json:"precisions,omitempty"`
}

// Validation holds a model's figures on the validation images. What is undefined is null.
type Validation struct {
	Images        int      `json:"images"`
	WeightedAUC   *float64 `json:"weighted_auc"`
	WeightedAUPRC *float64 `json:"weighted_auprc"`
	MacroAUC      *float64 `json:"macro_auc"`
	MacroAUPRC    *float64 `json:"macro_auprc"`
}

// Model finds a model by its name, or by DefaultAlias.
func (m Manifest) Model(name string) (Model, bool) {
	if name == DefaultAlias {
		name = m.Default
	}
	index := slices.IndexFunc(m.Models, func(model Model) bool { return model.Name == name })
	if index < 0 {
		return Model{}, false
	}
	return m.Models[index], true
}

// Networks names the single networks whose mean is the model's score.
func (m Model) Networks() []string {
	if len(m.Members) == 0 {
		return []string{m.Name}
	}
	return m.Members
}
