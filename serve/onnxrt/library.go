// Package onnxrt loads ONNX Runtime and runs the ONNX files of a bundle in it.
package onnxrt

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

// LibraryVariable is the environment variable that names the ONNX Runtime library.
const LibraryVariable = "CURRIMAE_ONNXRUNTIME"

const (
	libraryName = "libonnxruntime.so.1"
	// testedVersion is the one that the Makefile fetches.
	testedVersion = "1.31.1"
)

// LibraryPath finds the ONNX Runtime library: where LibraryVariable says, else beside the executable, else in
// ../lib/currimae from it. It also turns the library's telemetry off, for whoever goes on to load it.
func LibraryPath() (string, error) {
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return "", err
	}
	if path := os.Getenv(LibraryVariable); path != "" {
		if _, err := os.Stat(path); err != nil {
			return "", fmt.Errorf("%s must name %s (%s): %w", LibraryVariable, libraryName, howToGet(), err)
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
	return "", fmt.Errorf("ONNX Runtime (%s) is in neither %s nor %s: %s, then put it in either or set %s to its path",
		libraryName, beside, installed, howToGet(), LibraryVariable)
}

// howToGet needs no checkout, which whoever used `go install` lacks.
func howToGet() string {
	architecture := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	return fmt.Sprintf("get it by `make build` in a clone, or by `tar -xzf $(npm pack --silent onnxruntime-node@%s) "+
		"--strip-components=5 package/bin/napi-v6/linux/%s/%s`", testedVersion, architecture, libraryName)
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
