package bundle_test

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/phantom"
)

func amended(t *testing.T, from *bundle.Bundle, out string, change bundle.Amendment) *bundle.Bundle {
	manifest, err := from.Amend(out, change)
	require.NoError(t, err)
	opened, err := bundle.Open(out)
	require.NoError(t, err)
	require.Equal(t, manifest, opened.Manifest)
	return opened
}

func TestAmendLinksWhatStaysAndLeavesItsSourceAlone(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	source := write(t, dir, "old ")
	copied := amended(t, source, other, bundle.Amendment{
		Manifest: func(m *bundle.Manifest) { m.Thresholds["a"] = 0.7 },
		Files:    map[string][]byte{"two.onnx": []byte("new two")},
	})
	assert.Equal(t, []float32{0.2, 0.7}, []float32{source.Thresholds["a"], copied.Thresholds["a"]})
	for opened, want := range map[*bundle.Bundle]string{source: "old two", copied: "new two"} {
		data, err := opened.Read("two.onnx")
		require.NoError(t, err)
		assert.Equal(t, want, string(data))
	}
	before, err := os.Stat(filepath.Join(dir, "one.onnx"))
	require.NoError(t, err)
	after, err := os.Stat(filepath.Join(other, "one.onnx"))
	require.NoError(t, err)
	assert.True(t, os.SameFile(before, after))
}

func TestAmendInPlaceLosesNothing(t *testing.T) {
	dir := t.TempDir()
	source := write(t, dir, "old ")
	withDefault := func(name string) bundle.Amendment {
		return bundle.Amendment{Manifest: func(m *bundle.Manifest) { m.Default = name }}
	}
	_, err := source.Amend(dir, withDefault("absent"))
	require.ErrorContains(t, err, "is not among the models")
	changed := amended(t, source, dir, withDefault("one"))
	assert.Equal(t, source.SHA256, changed.SHA256)
	_, err = source.Amend(dir, withDefault("two"))
	assert.ErrorContains(t, err, "has changed since it was opened")

	require.NoError(t, os.WriteFile(filepath.Join(dir, "one.onnx"), []byte("damaged"), 0o644))
	_, err = changed.Amend(t.TempDir(), bundle.Amendment{})
	assert.ErrorContains(t, err, "checksum")
}

func TestUsesTellImagesByContent(t *testing.T) {
	digest := func(content string) string { return string(new(sha256.Sum256([]byte(content)))[:]) }
	plain := write(t, t.TempDir(), "")
	uses, err := plain.Uses()
	require.NoError(t, err)
	assert.False(t, uses.Recorded())
	assert.Zero(t, uses.Of(digest("a")))

	uses.Add(bundle.Pretrained, []string{digest("a"), digest("b")})
	uses.Add(bundle.Trained, []string{digest("b")})
	uses.Add(bundle.HeldOut, []string{digest("c")})
	stored := func(file []byte) (bundle.Uses, error) {
		return amended(t, plain, t.TempDir(), bundle.Amendment{Files: map[string][]byte{bundle.UsesFile: file}}).Uses()
	}
	file := uses.Encode()
	uses, err = stored(file)
	require.NoError(t, err)
	assert.True(t, uses.Recorded())
	for content, want := range map[string]bundle.Use{"a": bundle.Pretrained, "b": bundle.Pretrained | bundle.Trained, "c": bundle.HeldOut, "d": 0} {
		assert.Equal(t, want, uses.Of(digest(content)), content)
	}
	for _, damaged := range [][]byte{nil, file[1:], file[:len(file)-1], slices.Concat(file, make([]byte, 9)), slices.Concat(file[:len(file)-1], []byte{0xff})} {
		_, err := stored(damaged)
		assert.ErrorContains(t, err, bundle.UsesFile)
	}
}

func TestAPixelCheckMustFitThePreprocessing(t *testing.T) {
	var files [][]accept.Sample
	for _, img := range phantom.Series(16, accept.MinFiles) {
		files = append(files, []accept.Sample{accept.Describe(img)})
	}
	check, _, err := accept.Fit(files)
	require.NoError(t, err)
	dir := t.TempDir()
	_, err = write(t, dir, "").Amend(dir, bundle.Amendment{Files: map[string][]byte{bundle.PixelCheckFile: check.Encode()}})
	require.NoError(t, err)
	_, err = bundle.Open(dir)
	assert.ErrorContains(t, err, "for inputs of 16 pixels, and the manifest's have 8")
}
