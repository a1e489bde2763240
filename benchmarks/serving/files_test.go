package serving

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALabelFileStandsForItsImages(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"labels.csv": "path,opacity\nb.png,1\n", "a.png": "a", "b.png": "b"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	files, err := readFiles([]string{filepath.Join(dir, "labels.csv")}, false)
	require.NoError(t, err)
	require.Equal(t, []file{{path: filepath.Join(dir, "b.png"), content: []byte("b")}}, files)
}
