package servetest

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
)

// Spec is a bundle of the networks soup, m2 and m3, with ge2 (the default) and ge3 as the means of the first
// two and of all three. The zero value is multi-label, with three classes that are not in alphabetical order.
type Spec struct {
	Task    bundle.Task
	Classes []string
	Flaw    Flaw
	Seed    uint64
	// Precision picks which files Expected describes. Every precision has weights of its own, which shows which was run.
	Precision bundle.Precision
	// PixelCheck makes the bundle decline the picture Black.
	PixelCheck bool
	// Edit changes the manifest before it is written.
	Edit func(*bundle.Manifest)
}

var networkNames = []string{"soup", "m2", "m3"}

func (s Spec) manifest() bundle.Manifest {
	manifest := bundle.Manifest{
		Task:       cmp.Or(s.Task, bundle.MultiLabel),
		Classes:    s.Classes,
		Preprocess: dicomio.Preprocess{Size: Size, Resize: Size, Mean: []float64{0.5}, Std: []float64{0.5}},
		Default:    "ge2",
		Models: []bundle.Model{{Name: "soup"}, {Name: "m2"}, {Name: "m3"},
			{Name: "ge2", Members: networkNames[:2]}, {Name: "ge3", Members: networkNames}},
	}
	if s.Classes == nil {
		manifest.Classes = []string{"viral", "bacterial", "other"}
	}
	for index := range manifest.Models {
		passed := bundle.Agreement{Images: 1, CloseShare: 1}
		manifest.Models[index].Precisions = map[bundle.Precision]bundle.Agreement{bundle.Int8: passed}
	}
	return manifest
}

func (s Spec) network(name string, precision bundle.Precision) Network {
	manifest := s.manifest()
	seed := 10*s.Seed + uint64(slices.Index(networkNames, name))
	if precision == bundle.Int8 {
		seed += 5
	}
	return Network{Seed: seed, Task: manifest.Task, Classes: len(manifest.Classes), Flaw: s.Flaw}
}

// Write makes the bundle in a temporary folder, and returns a configuration that loads it.
func (s Spec) Write(t testing.TB) engine.Config { return s.WriteTo(t, t.TempDir()) }

// WriteTo is Write in a given folder, which may hold another bundle.
func (s Spec) WriteTo(t testing.TB, dir string) engine.Config {
	writer, err := bundle.Create(dir)
	require.NoError(t, err)
	defer writer.Discard()
	manifest := s.manifest()
	for _, model := range manifest.Models {
		files := map[string][]byte{bundle.FileName(model.Name, bundle.FP32): []byte("the engine must run an ensemble's members")}
		if len(model.Members) == 0 {
			for _, precision := range []bundle.Precision{bundle.FP32, bundle.Int8} {
				files[bundle.FileName(model.Name, precision)] = s.network(model.Name, precision).ONNX(t)
			}
		}
		for name, content := range files {
			_, err := writer.Add(name, content)
			require.NoError(t, err)
		}
	}
	if s.PixelCheck {
		_, err := writer.Add(bundle.PixelCheckFile, noiseCheck(t))
		require.NoError(t, err)
	}
	if s.Edit != nil {
		s.Edit(&manifest)
	}
	require.NoError(t, writer.Commit(manifest))
	return engine.Config{Bundles: []engine.Source{{Dir: dir}}, Precision: s.Precision}
}

func noiseCheck(t testing.TB) []byte {
	var files [][]accept.Sample
	for picture := range Picture(2 * accept.MinFiles) {
		files = append(files, []accept.Sample{accept.Describe((picture + 1).grey())})
	}
	check, _, err := accept.Fit(files)
	require.NoError(t, err)
	return check.Encode()
}

// Expected computes a model's scores for a picture in Go.
func (s Spec) Expected(name string, picture Picture) []float64 {
	return s.expected(name, picture.Input())
}

func (s Spec) expected(name string, input []float32) []float64 {
	manifest := s.manifest()
	model, _ := manifest.Model(name)
	mean := make([]float64, len(manifest.Classes))
	for _, member := range model.Networks() {
		for class, score := range s.network(member, s.Precision).Scores(input) {
			mean[class] += score / float64(len(model.Networks()))
		}
	}
	return mean
}

// Open starts an engine that closes with the test.
func Open(t testing.TB, config engine.Config) *engine.Engine {
	scorer, err := engine.Open(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, scorer.Close()) })
	return scorer
}

// For is a plain request for some models.
func For(models ...*engine.Model) engine.Request { return engine.Request{Models: models} }
