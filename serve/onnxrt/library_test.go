package onnxrt

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLibraryIsFoundNearTheRealExecutable(t *testing.T) {
	prefix := t.TempDir()
	create := func(name string) string {
		path := filepath.Join(prefix, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		return path
	}
	link := filepath.Join(t.TempDir(), "currimae")
	require.NoError(t, os.Symlink(create("bin/currimae"), link))
	_, err := libraryNear(link)
	assert.ErrorContains(t, err, "make build")
	for _, dir := range []string{"lib/currimae/", "bin/"} {
		want := create(dir + libraryName)
		found, err := libraryNear(link)
		require.NoError(t, err)
		assert.Equal(t, want, found)
	}
}

func TestTheAdviceNamesTheVersionThatMakeFetches(t *testing.T) {
	makefile, err := os.ReadFile("../../Makefile")
	require.NoError(t, err)
	assert.Contains(t, string(makefile), "RUNTIME_VERSION := "+testedVersion+"\n")
}
