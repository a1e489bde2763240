// Package onnxrt loads ONNX Runtime and runs the ONNX files of a bundle in it.
package onnxrt

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

// LibraryVariable is the environment variable that names the ONNX Runtime library.
const LibraryVariable = "CURRIMAE_ONNXRUNTIME"

const libraryName = "libonnxruntime.so.1"

// LibraryPath finds the ONNX Runtime library: where LibraryVariable says, else beside the executable, else in
// ../lib/currimae from it. It also turns the library's telemetry off, for whoever goes on to load it.
func LibraryPath() (string, error) {
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return "", err
	}
	if path := os.Getenv(LibraryVariable); path != "" {
		if _, err := os.Stat(path); err != nil {
			return "", fmt.Errorf("%s must name %s, which `make build` puts in bin/: %w", LibraryVariable, libraryName, err)
		}
		return filepath.Abs(path)
	}
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	return libraryNear(executable)
}

func libraryNear(executable string) (string, error) {
	executable, err := filepath.EvalSymlinks(executable)
	if err != nil {
		return "", err
	}
	beside := filepath.Dir(executable)
	installed := filepath.Join(beside, "..", "lib", "currimae")
	for _, dir := range []string{beside, installed} {
		path := filepath.Join(dir, libraryName)
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("ONNX Runtime (%s) is in neither %s nor %s: run `make build` or `make install`, or set %s to its path",
		libraryName, beside, installed, LibraryVariable)
}

// load keeps the library for the life of the process, as others in it may be using the same one.
var load = sync.OnceValue(func() error {
	path, err := LibraryPath()
	if err != nil {
		return err
	}
	ort.SetSharedLibraryPath(path)
	// Failures come back as errors, so the runtime need not print them too.
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("loading ONNX Runtime, which must be 1.24 or later, from %s: %w", path, err)
	}
	return ort.DisableTelemetry()
})

// Version loads ONNX Runtime and returns its release number.
func Version() (string, error) {
	if err := load(); err != nil {
		return "", err
	}
	return ort.GetVersion(), nil
}
