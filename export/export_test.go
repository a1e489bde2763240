package export

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/metrics"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/trainer"
)

func request(t *testing.T, task bundle.Task, names ...string) Request {
	r := Request{
		Input: modeltest.Encoder().Input, Task: task, Classes: []string{"a", "b", "c"}, Images: trainer.InMemory(phantom.Series(12, 30)),
		Out: filepath.Join(t.TempDir(), "bundle"), Progress: io.Discard,
	}
	for i, name := range names {
		classifier := transformer(r, []vit.Pooling{vit.TokenPooling, vit.MeanPooling}[i%2])
		r.Networks = append(r.Networks, Network{name, classifier, modeltest.Weights(classifier.Specs(), uint64(i))})
	}
	return r
}

func transformer(r Request, pooling vit.Pooling) network.Classifier {
	encoder := vit.Encoder{Arch: modeltest.Encoder().Arch, Input: r.Input}
	return network.ViT{Classifier: vit.Classifier{Encoder: encoder, Pooling: pooling, Task: r.Task, Classes: len(r.Classes)}}
}

func scoresOf(t *testing.T, r Request, name string) []float32 {
	exported, err := bundle.Open(r.Out)
	require.NoError(t, err)
	file, err := exported.Read(name + ".onnx")
	require.NoError(t, err)
	scores, err := onnxScores(t.Context(), file, r.Images, "", io.Discard)
	require.NoError(t, err)
	return scores
}

func TestGreedyEnsemblesFollowValidationAndAverageScores(t *testing.T) {
	for _, task := range []bundle.Task{bundle.MultiLabel, bundle.MultiClass} {
		r := request(t, task, "m1", "m2", "m3", "m4", Soup)
		for i := range r.Images.Len() {
			r.Labels = append(r.Labels, []bool{i%4 == 0, i%4 == 1, i%4 > 1})
		}
		manifest, err := Write(t.Context(), r)
		require.NoError(t, err)
		require.Len(t, manifest.Models, 8)
		require.Equal(t, "ge2", manifest.Default)

		scores, auprc := Scores{}, map[string]float64{}
		for _, network := range r.Networks {
			scores[network.Name], err = referenceScores(t.Context(), network.Classifier, network.Weights, r.Images.(trainer.InMemory))
			require.NoError(t, err)
			auprc[network.Name] = metrics.Rank(scores[network.Name], r.Labels).Weighted.AUPRC
		}
		for _, model := range manifest.Models {
			require.InDeltaSlice(t, scores.Mean(model), scoresOf(t, r, model.Name), 1e-5, model.Name)
			require.InDelta(t, metrics.Rank(scoresOf(t, r, model.Name), r.Labels).Weighted.AUPRC, *model.Validation.WeightedAUPRC, 1e-9)
		}
		for name, size := range map[string]int{"ge2": 2, "ge3": 3, "all": 4} {
			ensemble, _ := manifest.Model(name)
			require.Len(t, ensemble.Members, size)
			require.NotContains(t, ensemble.Members, Soup)
			for _, member := range ensemble.Members {
				better := 0
				for _, rival := range r.Networks[:4] {
					if auprc[rival.Name] > auprc[member] {
						better++
					}
				}
				require.Less(t, better, size, "%s in %s", member, name)
			}
		}
	}
}

func TestWithoutLabelsOnlyNamedEnsemblesAreWritten(t *testing.T) {
	r := request(t, bundle.MultiLabel, "x", "y")
	r.Ensembles = []bundle.Model{{Name: "both", Members: []string{"y", "x"}}}
	manifest, err := Write(t.Context(), r)
	require.NoError(t, err)
	require.Len(t, manifest.Models, 3)
	require.Equal(t, "x", manifest.Default)
	require.Nil(t, manifest.Models[2].Validation)
}

func TestTheCheckCatchesAnotherNetwork(t *testing.T) {
	r := request(t, bundle.MultiLabel, "x")
	network := r.Networks[0]
	reference, err := referenceScores(t.Context(), network.Classifier, network.Weights, r.Images.(trainer.InMemory))
	require.NoError(t, err)
	network.Weights["head.bias"].Data[1] += 0.002
	file, err := toONNX(network.Classifier, network.Weights)
	require.NoError(t, err)
	_, err = check(t.Context(), file, r.Images.(trainer.InMemory), reference)
	require.ErrorContains(t, err, "differ from GoMLX's")
}

func TestAFailureLeavesTheOldBundleAndNothingElse(t *testing.T) {
	good := request(t, bundle.MultiLabel, "x", "y")
	_, err := Write(t.Context(), good)
	require.NoError(t, err)
	before := scoresOf(t, good, "y")

	for cause, spoil := range map[string]func(*Request){
		`"norm.bias" is missing`:    func(r *Request) { delete(r.Networks[0].Weights, "norm.bias") },
		`"norm.bias" is not used`:   func(r *Request) { r.Networks[1].Weights["norm.bias"] = r.Networks[0].Weights["norm.bias"] },
		`"head.weight" has shape`:   func(r *Request) { r.Networks[0].Weights["head.weight"] = r.Networks[0].Weights["head.bias"] },
		"x has another preprocess":  func(r *Request) { r.Task = bundle.MultiClass },
		"nobody":                    func(r *Request) { r.Default = "nobody" },
		"stranger":                  func(r *Request) { r.Ensembles = []bundle.Model{{Name: "e", Members: []string{"x", "stranger"}}} },
		"exporting y: its ONNX sco": func(r *Request) { r.Networks[1].Weights["blocks.0.norm1.weight"].Data[0] = 3e38 },
	} {
		r := request(t, bundle.MultiLabel, "x", "y")
		r.Out = good.Out
		spoil(&r)
		_, err := Write(t.Context(), r)
		require.ErrorContains(t, err, cause)
		require.Equal(t, before, scoresOf(t, good, "y"))
		beside, err := os.ReadDir(filepath.Dir(good.Out))
		require.NoError(t, err)
		require.Len(t, beside, 1)
	}
}

func TestOnlyANetworkThatIsShownToBearRoundingGetsReducedDecoding(t *testing.T) {
	whole := func(images int, gain float32) bool {
		r := request(t, bundle.MultiLabel)
		r.Input.Resize, r.Images = 256, trainer.InMemory(phantom.Series(12, images))
		classifier := transformer(r, vit.TokenPooling)
		set := modeltest.Weights(classifier.Specs(), 1)
		for i := range set["head.weight"].Data {
			set["head.weight"].Data[i] *= gain
		}
		r.Networks = []Network{{"x", classifier, set}}
		manifest, err := Write(t.Context(), r)
		require.NoError(t, err)
		return manifest.Preprocess.DecodeWhole
	}
	require.False(t, whole(40, 0.01))
	require.True(t, whole(40, 3))
	require.True(t, whole(8, 0.01))
}
