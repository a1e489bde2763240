package onnxrt

import (
	"cmp"
	"os"
	"path/filepath"

	ort "github.com/yalue/onnxruntime_go"
)

// Fold returns a model with its constant parts computed. It applies only the runtime's basic
// optimisations, which use standard operators and hold for every device.
func Fold(model []byte) ([]byte, error) {
	dir, err := os.MkdirTemp("", "currimae")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "folded.onnx")
	settings, err := Options{Threads: 1}.settings()
	if err != nil {
		return nil, err
	}
	defer release(settings)
	err = cmp.Or(
		settings.SetGraphOptimizationLevel(ort.GraphOptimizationLevelEnableBasic),
		settings.SetOptimizedModelFilePath(path))
	if err != nil {
		return nil, err
	}
	session, err := ort.NewDynamicAdvancedSessionWithONNXData(model, nil, nil, settings)
	if err != nil {
		return nil, err
	}
	release(session)
	return os.ReadFile(path)
}
