package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/onnxrt"
)

func TestSecondCopiesGoToTheDefaultModelAndThenTheSoup(t *testing.T) {
	manifest := bundle.Manifest{
		Task: bundle.MultiLabel, Classes: []string{"a"}, Default: "ge2",
		Preprocess: dicomio.Preprocess{Size: 1, Mean: []float64{0}, Std: []float64{1}},
		Models: []bundle.Model{{Name: "s1"}, {Name: "s2"}, {Name: "s3"}, {Name: "soup"},
			{Name: "ge2", Members: []string{"s3", "s2"}}, {Name: "all", Members: []string{"s1", "s2", "s3"}}},
	}
	config := Config{Bundles: []Source{{Dir: t.TempDir()}}, Runtime: onnxrt.Options{Threads: 6}}.withDefaults()
	writer, err := bundle.Create(config.Bundles[0].Dir)
	require.NoError(t, err)
	for _, model := range manifest.Models {
		_, err := writer.Add(bundle.FileName(model.Name, bundle.FP32), make([]byte, 10))
		require.NoError(t, err)
	}
	require.NoError(t, writer.Commit(manifest))
	served, err := newCatalog(config)
	require.NoError(t, err)

	config.SecondCopy = 39
	roomy := newPlan(config, served.models)
	var copied []string
	for _, network := range roomy.copied {
		copied = append(copied, network.file)
	}
	assert.Equal(t, []string{"s3.onnx", "s2.onnx", "soup.onnx"}, copied)
	assert.False(t, roomy.batches)

	config.SecondCopy = 19
	tight := newPlan(config, served.models)
	assert.True(t, tight.batches)
	assert.Equal(t, 4, tight.maxBatch)
}
