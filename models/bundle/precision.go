package bundle

import (
	"errors"
	"fmt"
	"math"
)

// Precision is the arithmetic inside a network. Inputs and outputs are float32 in all of them.
type Precision string

// The precisions.
const (
	FP32 Precision = "fp32"
	FP16 Precision = "fp16" // for CUDA
	Int8 Precision = "int8" // for the CPU
)

// The gate that a reduced precision must pass to be served.
const (
	CloseDifference = 0.02 // a score this near to fp32's counts as close
	MinCloseShare   = 0.99
	MaxDifference   = 0.05
	MaxAUCDrop      = 0.002
)

// FileName is the name of a model's ONNX file. Only single networks have files in a reduced precision.
func FileName(model string, precision Precision) string {
	if precision == FP32 {
		return model + ".onnx"
	}
	return model + "." + string(precision) + ".onnx"
}

// Agreement compares a model's scores in a reduced precision with its scores in fp32.
type Agreement struct {
	Images int `json:"images"`
	// CloseShare is the share of all scores that lie within CloseDifference of fp32's.
	CloseShare        float64 `json:"close_share"`
	LargestDifference float64 `json:"largest_difference"`
	// AUCDrop is fp32's AUC minus this precision's, and null where the images had no labels.
	AUCDrop *float64 `json:"auc_drop"`
}

// MeasureAgreement compares two equally long runs of scores for the same images, and leaves AUCDrop null.
// A score that is not a number counts as the largest difference that probabilities can have.
func MeasureAgreement(images int, fp32, reduced []float32) Agreement {
	agreement := Agreement{Images: images}
	near := 0
	for index, score := range fp32 {
		difference := math.Abs(float64(score) - float64(reduced[index]))
		if !(difference <= 1) {
			difference = 1
		}
		if difference <= CloseDifference {
			near++
		}
		agreement.LargestDifference = max(agreement.LargestDifference, difference)
	}
	agreement.CloseShare = float64(near) / float64(max(1, len(fp32)))
	return agreement
}

// Gate returns nil if the precision is fit to serve, and otherwise the limit that it missed.
func (a Agreement) Gate() error {
	switch {
	case a.Images < 1:
		return errors.New("it was measured on no image")
	case !(a.CloseShare >= MinCloseShare):
		return fmt.Errorf("%.2f%% of its scores are within %v of fp32, and %v%% must be",
			100*a.CloseShare, CloseDifference, 100*MinCloseShare)
	case !(a.LargestDifference <= MaxDifference):
		return fmt.Errorf("a score differs from fp32 by %.4f, and at most %v is allowed", a.LargestDifference, MaxDifference)
	case a.AUCDrop != nil && !(*a.AUCDrop <= MaxAUCDrop):
		return fmt.Errorf("its AUC is %.4f below fp32, and at most %v is allowed", *a.AUCDrop, MaxAUCDrop)
	}
	return nil
}

// CheckPrecision says why a model must not be served in a precision, or returns nil.
// The members of an ensemble must pass too, as their scores are reported with it.
func (m Manifest) CheckPrecision(model Model, precision Precision) error {
	if precision == FP32 {
		return nil
	}
	agreement, measured := model.Precisions[precision]
	if !measured {
		return fmt.Errorf("model %s was not exported in %s", model.Name, precision)
	}
	if err := agreement.Gate(); err != nil {
		return fmt.Errorf("model %s in %s missed the accuracy gate: %w", model.Name, precision, err)
	}
	for _, name := range model.Members {
		member, _ := m.Model(name)
		if err := m.CheckPrecision(member, precision); err != nil {
			return fmt.Errorf("a member of %s: %w", model.Name, err)
		}
	}
	return nil
}
