// Package oracle lets tests ask outside programs and data for the right answer.
package oracle

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Python runs a script with question as JSON on its standard input, and decodes its output into answer.
// It skips the test unless CURRIMAE_PYTHON names an interpreter.
func Python(t *testing.T, script string, question, answer any) {
	t.Helper()
	python := setting(t, "CURRIMAE_PYTHON")
	input, err := json.Marshal(question)
	require.NoError(t, err)
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), python, "-B", script)
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaints
	command.Env = append(os.Environ(), "ORT_DISABLE_TELEMETRY=1")
	output, err := command.Output()
	require.NoError(t, err, complaints.String())
	require.NoError(t, json.Unmarshal(output, answer))
}

// Shared returns the path of a file among the real images. It skips the test unless CURRIMAE_SHARED names
// their folder, and fails it if the file is not there.
func Shared(t testing.TB, parts ...string) string {
	t.Helper()
	path := filepath.Join(setting(t, "CURRIMAE_SHARED"), filepath.Join(parts...))
	_, err := os.Stat(path)
	require.NoError(t, err)
	return path
}

func setting(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Skip(variable + " is not set")
	}
	return value
}
