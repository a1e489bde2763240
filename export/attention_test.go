package export

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/trainer"
)

func TestTheServedAttentionMapIsPyTorchs(t *testing.T) {
	r := request(t, bundle.MultiLabel, "token", "mean")
	r.Ensembles = []bundle.Model{{Name: "both", Members: []string{"token", "mean"}}}
	_, err := Write(t.Context(), r)
	require.NoError(t, err)
	image := models.Pixels(r.Images.(trainer.InMemory)[:1])
	want := map[string][]float32{"both": make([]float32, 3*3)}
	for _, network := range r.Networks {
		var answer map[string][]float32
		oracle.Python(t, "../models/modeltest/testdata/reference.py", map[string]any{"ask": "classify", "weights": network.Weights, "images": image}, &answer)
		want[network.Name] = answer["attention"]
		for patch, weight := range answer["attention"] {
			want["both"][patch] += weight / 2
		}
	}

	scorer := servetest.Open(t, engine.Config{Bundles: []engine.Source{{Dir: r.Out}}})
	results, err := scorer.ScoreTensor(t.Context(), engine.Request{Models: scorer.Models(), Attention: true}, image)
	require.NoError(t, err)
	require.Len(t, results, 3)
	for _, result := range results {
		require.InDeltaSlice(t, want[result.Model.Name], result.Attention, 1e-5, result.Model.Name)
		require.Len(t, result.Attention, 3*3)
	}
}
