package bundle_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/bundle"
)

func manifest() bundle.Manifest {
	return bundle.Manifest{
		Task:       bundle.MultiLabel,
		Classes:    []string{"a", "b"},
		Thresholds: map[string]float32{"a": 0.2},
		Preprocess: dicomio.Preprocess{Size: 8, Mean: []float64{0.5}, Std: []float64{0.25}},
		Default:    "pair",
		Models:     []bundle.Model{{Name: "one"}, {Name: "two"}, {Name: "pair", Members: []string{"one", "two"}}},
	}
}

func stage(t testing.TB, dir, content string) *bundle.Writer {
	writer, err := bundle.Create(dir)
	require.NoError(t, err)
	t.Cleanup(writer.Discard)
	for _, model := range manifest().Models {
		_, err := writer.Add(bundle.FileName(model.Name, bundle.FP32), []byte(content+model.Name))
		require.NoError(t, err)
	}
	return writer
}

func write(t testing.TB, dir, content string) *bundle.Bundle {
	require.NoError(t, stage(t, dir, content).Commit(manifest()))
	opened, err := bundle.Open(dir)
	require.NoError(t, err)
	return opened
}

func TestCommitReplacesABundleAndLeavesNothingBeside(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "bundle")
	old := write(t, dir, "old ")
	assert.Regexp(t, "^[0-9a-f]{8}$", old.Version())
	assert.Equal(t, old.Version(), write(t, t.TempDir(), "old ").Version())

	replaced := write(t, dir, "new ")
	assert.NotEqual(t, old.Version(), replaced.Version())
	data, err := replaced.Read("one.onnx")
	require.NoError(t, err)
	assert.Equal(t, "new one", string(data))
	_, err = old.Read("one.onnx")
	assert.ErrorContains(t, err, "checksum", "new weights must not load under the old version")
	entries, err := os.ReadDir(parent)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestFailedCommitKeepsTheOldBundle(t *testing.T) {
	dir := t.TempDir()
	old := write(t, dir, "old ")
	writer := stage(t, dir, "new ")
	larger := manifest()
	larger.Models = append(larger.Models, bundle.Model{Name: "extra"})
	require.ErrorContains(t, writer.Commit(larger), "no file extra.onnx")
	kept, err := bundle.Open(dir)
	require.NoError(t, err)
	assert.Equal(t, old.Version(), kept.Version())
}

func TestWriterSparesOtherFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "old ")
	writer := stage(t, dir, "new ")
	notes := filepath.Join(dir, "notes.txt")
	require.NoError(t, os.WriteFile(notes, nil, 0o600))
	assert.ErrorContains(t, writer.Commit(manifest()), "notes.txt")
	for path, cause := range map[string]string{dir: "notes.txt", notes: "not a folder", filepath.Dir(dir): "neither empty nor a bundle"} {
		_, err := bundle.Create(path)
		assert.ErrorContains(t, err, cause)
	}
	_, err := writer.Add("../escape.onnx", nil)
	assert.Error(t, err)
	assert.FileExists(t, notes)
}

func TestOpenRefusesDamage(t *testing.T) {
	for _, damage := range []struct{ file, old, new, cause string }{
		{"pair.onnx", "pair", "pear", "pair.onnx does not match its SHA-256"},
		{bundle.ManifestFile, `"format": 1`, `"format": 2, "later": 0`, "newer"},
		{bundle.ManifestFile, `"format": 1,`, ``, "format number"},
		{bundle.ManifestFile, `"format": 1,`, "\x00", bundle.ManifestFile + ": the file is damaged"},
		{bundle.ManifestFile, `"resize"`, `"resise"`, "resise"},
		{bundle.ManifestFile, `"format": 1`, `"format": 1, "task": "multiclass"`, "duplicate"},
		{bundle.ManifestFile, `"one.onnx"`, `"../one.onnx"`, "cannot be the name"},
		{bundle.ManifestFile, `"one.onnx"`, `"other.onnx"`, "no file one.onnx"},
	} {
		dir := t.TempDir()
		write(t, dir, "")
		path := filepath.Join(dir, damage.file)
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, bytes.Replace(data, []byte(damage.old), []byte(damage.new), 1), 0o600))
		_, err = bundle.Open(dir)
		assert.ErrorContains(t, err, damage.cause)
	}
}

func TestValidate(t *testing.T) {
	require.NoError(t, manifest().Validate())
	for cause, spoil := range map[string]func(*bundle.Manifest){
		"task must be":          func(m *bundle.Manifest) { m.Task = "binary" },
		"no classes":            func(m *bundle.Manifest) { m.Classes = nil },
		"at least two":          func(m *bundle.Manifest) { m.Task, m.Classes = bundle.MultiClass, m.Classes[:1] },
		"two classes are named": func(m *bundle.Manifest) { m.Classes[1] = "a" },
		"empty":                 func(m *bundle.Manifest) { m.Classes[1] = " " },
		"not a class":           func(m *bundle.Manifest) { m.Thresholds["c"] = 0.5 },
		"from 0 to 1":           func(m *bundle.Manifest) { m.Thresholds["a"] = float32(math.NaN()) },
		"preprocessing":         func(m *bundle.Manifest) { m.Preprocess.Size = 0 },
		"letters, digits":       func(m *bundle.Manifest) { m.Models[0].Name = "one.int8" },
		"reserved":              func(m *bundle.Manifest) { m.Models[0].Name = "default" },
		"two models":            func(m *bundle.Manifest) { m.Models = append(m.Models, m.Models[0]) },
		`"pair" is not a`:       func(m *bundle.Manifest) { m.Models[2].Members[0] = "pair" },
		`"default" is not a`:    func(m *bundle.Manifest) { m.Default, m.Models[2].Members[0] = "one", "default" },
		"twice":                 func(m *bundle.Manifest) { m.Models[2].Members[0] = "two" },
		"default model":         func(m *bundle.Manifest) { m.Default = "three" },
	} {
		spoilt := manifest()
		spoil(&spoilt)
		assert.ErrorContains(t, spoilt.Validate(), cause)
	}
}

func TestPositive(t *testing.T) {
	m := manifest()
	plain, tuned := bundle.Model{}, bundle.Model{Thresholds: map[string]float32{"a": 0.1}}
	assert.Equal(t, []string{"a"}, m.Positive(plain, []float32{0.2, 0.49}))
	assert.Equal(t, []string{"b"}, m.Positive(plain, []float32{0.19, 0.5}))
	assert.Equal(t, []string{"a", "b"}, m.Positive(tuned, []float32{0.19, 0.5}))
	m.Task, m.Thresholds = bundle.MultiClass, nil
	assert.Equal(t, []string{"b"}, m.Positive(plain, []float32{0.3, 0.7}))
	assert.Equal(t, []string{"a", "b"}, m.Positive(tuned, []float32{0.3, 0.7}))
}

func TestGate(t *testing.T) {
	atLimits := bundle.Agreement{Images: 9, CloseShare: 0.99, LargestDifference: 0.05, AUCDrop: new(0.002)}
	require.NoError(t, atLimits.Gate())
	for cause, spoil := range map[string]func(*bundle.Agreement){
		"no image":   func(a *bundle.Agreement) { a.Images = 0 },
		"98.90%":     func(a *bundle.Agreement) { a.CloseShare = 0.989 },
		"by 0.0510":  func(a *bundle.Agreement) { a.LargestDifference = 0.051 },
		"by NaN":     func(a *bundle.Agreement) { a.LargestDifference = math.NaN() },
		"AUC is 0.0": func(a *bundle.Agreement) { a.AUCDrop = new(0.0021) },
	} {
		spoilt := atLimits
		spoil(&spoilt)
		assert.ErrorContains(t, spoilt.Gate(), cause)
	}
	measured := bundle.MeasureAgreement(2, []float32{0.5, 0.5, 0.5, 0.5}, []float32{0.5, 0.51, 0.53, float32(math.NaN())})
	assert.Equal(t, bundle.Agreement{Images: 2, CloseShare: 0.5, LargestDifference: 1}, measured)
}

func FuzzOpen(f *testing.F) {
	dir := f.TempDir()
	write(f, dir, "")
	path := filepath.Join(dir, bundle.ManifestFile)
	text, err := os.ReadFile(path)
	require.NoError(f, err)
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		require.NoError(t, os.WriteFile(path, text, 0o600))
		opened, err := bundle.Open(dir)
		if err != nil {
			return
		}
		model, found := opened.Model(bundle.DefaultAlias)
		require.True(t, found)
		for _, network := range model.Networks() {
			_, err := opened.Read(bundle.FileName(network, bundle.FP32))
			require.NoError(t, err)
		}
	})
}
