package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/currimae/currimae/"

// layers are those of docs/development.md. The first pattern that matches a package counts.
var layers = []struct {
	packages string
	layer    int
}{
	{`dicomio|deploy/version`, 1},
	{`models/(accept|bundle|durable|weights)|training/(dataset|metrics|parallel|phantom|progress)`, 2},
	{`models|serve/(engine|memory|onnxrt|scheduler)`, 3},
	{`training/(pipeline|demo|evaluate|study)|benchmarks`, 5},
	{`training|export|serve`, 4},
	{`cmd/currimae`, 6},
}

func within(name, pattern string) bool {
	return regexp.MustCompile(`^(` + pattern + `)(/|$)`).MatchString(name)
}

func layerOf(t *testing.T, name string) int {
	for _, row := range layers {
		if within(name, row.packages) {
			return row.layer
		}
	}
	require.Fail(t, name+" is in no layer")
	return 0
}

func TestImportsFollowTheLayers(t *testing.T) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, ".").Output()
	require.NoError(t, err)
	var checked int
	for line := range strings.Lines(string(listed)) {
		fields := strings.Split(line, "|")
		name, ours := strings.CutPrefix(fields[0], module)
		if !ours {
			continue
		}
		checked++
		for imported := range strings.FieldsSeq(fields[1]) {
			assert.NotEqual(t, "testing", imported, "%s is a test's helper, and is in the program", name)
			if imported, ours := strings.CutPrefix(imported, module); ours {
				assert.LessOrEqual(t, layerOf(t, imported), layerOf(t, name), "%s imports %s", name, imported)
			}
			if strings.HasSuffix(imported, "/onnxruntime_go") {
				assert.Equal(t, "serve/onnxrt", name, "only one package calls ONNX Runtime")
			}
			if imported == module+"serve/scheduler" {
				assert.Equal(t, "serve/engine", name, "every interface scores through the engine")
			}
		}
		if layerOf(t, name) <= 2 || within(name, "serve") {
			usesGoMLX := slices.ContainsFunc(strings.Fields(fields[2]), func(dependency string) bool { return within(dependency, "github.com/gomlx/gomlx") })
			assert.False(t, usesGoMLX, "%s depends on GoMLX", name)
		}
	}
	assert.Greater(t, checked, 50)
}
