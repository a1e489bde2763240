package export

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/hipnet"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/network/networktest"
	"github.com/currimae/currimae/models/resnet"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/trainer"
)

// mixedRequest holds one network of each kind.
func mixedRequest(t *testing.T) Request {
	r := request(t, bundle.MultiLabel)
	r.Input, r.Images = hipnet.Input(24), trainer.InMemory(phantom.Series(24, minGateImages))
	residual := resnet.Classifier{Arch: networktest.ResNet(), Signature: r.Signature()}
	hip, attending := hipnet.Classifier{Arch: networktest.Hip(), Signature: r.Signature()}, transformer(r, vit.TokenPooling)
	r.Networks = []Network{
		{"resnet", residual, networktest.Weights(network.Stored(residual), 1)},
		{"hip", hip, networktest.Weights(network.Stored(hip), 2)},
		{"vit", attending, modeltest.Weights(attending.Specs(), 3)},
	}
	r.Ensembles = []bundle.Model{{Name: "cnns", Members: []string{"resnet", "hip"}}, {Name: "mixed", Members: []string{"vit", "resnet"}}}
	return r
}

func TestBatchNormIsFoldedIntoConvNodes(t *testing.T) {
	r := mixedRequest(t)
	for i, want := range []map[string]int{{"Conv": 11, "MaxPool": 1, "Relu": 9}, {"Conv": 7, "Relu": 8}} {
		file, err := toONNX(r.Networks[i].Classifier, r.Networks[i].Weights)
		require.NoError(t, err)
		counts := operators(t, file)
		require.Subset(t, counts, want)
		require.Zero(t, counts["Sqrt"]+counts["Transpose"], counts)
		require.LessOrEqual(t, counts["Add"], 6, "only the input, the residual sums and the head add")
	}
}

func TestTheEngineServesEveryKindOfNetwork(t *testing.T) {
	r := mixedRequest(t)
	manifest, err := Write(t.Context(), r)
	require.NoError(t, err)
	want := Scores{}
	for _, n := range r.Networks {
		want[n.Name], err = referenceScores(t.Context(), n.Classifier, n.Weights, r.Images.(trainer.InMemory)[:4])
		require.NoError(t, err)
		require.Greater(t, bundle.MeasureAgreement(1, want[n.Name][:3], want[n.Name][9:]).LargestDifference, 1e-4, "%s must see the image", n.Name)
	}

	scorer := servetest.Open(t, engine.Config{Bundles: []engine.Source{{Dir: r.Out}}})
	for _, model := range manifest.Models {
		require.InDeltaSlice(t, want.Mean(model), scoresOf(t, r, model.Name)[:12], 1e-5, model.Name)
		served, err := scorer.Model(model.Name)
		require.NoError(t, err)
		results, err := scorer.ScoreTensor(t.Context(), engine.Request{Models: []*engine.Model{served}, Attention: true}, models.Pixels(r.Images.(trainer.InMemory)[:4]))
		require.NoError(t, err)
		require.Len(t, results, 4)
		for i, result := range results {
			require.InDeltaSlice(t, want.Mean(model)[3*i:3*i+3], result.Scores, 1e-5, model.Name)
			require.Equal(t, model.Name == "vit", result.Attention != nil, model.Name)
		}

		reduced, err := filepath.Glob(filepath.Join(r.Out, model.Name+".*.onnx"))
		require.NoError(t, err)
		require.Len(t, reduced, len(model.Precisions))
		require.Equal(t, model.Name == "vit", len(reduced) == 2, model.Name)
	}
}
