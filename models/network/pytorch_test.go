package network_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/conv"
	"github.com/currimae/currimae/models/hipnet"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/network/networktest"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/models/resnet"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/phantom"
)

const batch = 3

type nodes = map[string]*graph.Node

// question is put both to PyTorch and, as build, to GoMLX.
type question struct {
	Ask      string      `json:"ask"`
	Training bool        `json:"training"`
	Weights  weights.Set `json:"weights"`
	Size     int         `json:"size"`
	Images   []float32   `json:"images"`
	Masked   []float32   `json:"masked"`
	Draws    [][]float32 `json:"draws"`
	build    func(p models.Params, images *graph.Node) nodes
}

// step adds what a training step gives: the loss, its gradients and the next running statistics.
func step(results nodes, p models.Params, specs []weights.Spec, loss *graph.Node, statistics nodes) nodes {
	results["loss"] = loss
	var trained []*graph.Node
	for _, spec := range specs {
		trained = append(trained, p(spec.Name))
	}
	for i, gradient := range autodiff.Gradient(loss, trained...) {
		results[specs[i].Name] = gradient
	}
	for name, value := range statistics {
		results[name] = graph.Add(graph.MulScalar(p(name), 1-conv.Momentum), graph.MulScalar(value, conv.Momentum))
	}
	return results
}

func classify(ask string, c network.Classifier, set weights.Set, training bool) question {
	size, rng := c.Describe().Input.Size, rand.New(rand.NewPCG(1, 1))
	q := question{Ask: ask, Training: training, Weights: set, Size: size, Images: models.Pixels(phantom.Series(size, batch))}
	for range batch {
		if row := c.Draw(rng); training && len(row) > 0 {
			q.Draws = append(q.Draws, row)
		}
	}
	q.build = func(p models.Params, images *graph.Node) nodes {
		mode := network.Mode{Training: training}
		if q.Draws != nil {
			mode.Draws = graph.Const(images.Graph(), q.Draws)
		}
		out := c.Forward(p, images, mode)
		if !training {
			return nodes{"output": out.Logits, "gradcam": out.GradCAM(1)}
		}
		return step(nodes{"output": out.Logits}, p, c.Specs(), graph.ReduceAllMean(graph.Square(out.Scores)), out.Statistics)
	}
	return q
}

func autoencode(training bool) question {
	a := hipnet.Autoencoder{Arch: networktest.Hip(), Input: hipnet.Input(24)}
	q := question{Ask: "autoencoder", Training: training, Size: 24, Images: models.Pixels(phantom.Series(24, batch))}
	q.Weights, q.Masked = networktest.Weights(slices.Concat(a.Specs(), a.Statistics()), 4), slices.Clone(q.Images)
	clear(q.Masked[200:300])
	q.build = func(p models.Params, images *graph.Node) nodes {
		pass, masked := conv.NewPass(p, training), graph.Reshape(graph.Const(images.Graph(), q.Masked), batch, 1, 24, 24)
		results := nodes{"output": a.Redraw(pass, masked)}
		if !training {
			return results
		}
		return step(results, p, a.Specs(), a.Loss(pass, masked, images), pass.Statistics)
	}
	return q
}

func (q question) answer(t *testing.T, backend compute.Backend) map[string][]float32 {
	store, err := models.NewStore(backend, q.Weights)
	require.NoError(t, err)
	defer store.Close()
	var names []string
	exec, err := store.Compile(func(p models.Params, inputs []*graph.Node) (outputs []*graph.Node) {
		results := q.build(p, inputs[0])
		names = slices.Sorted(maps.Keys(results))
		for _, name := range names {
			outputs = append(outputs, results[name])
		}
		return outputs
	})
	require.NoError(t, err)
	outputs, err := exec.Exec(tensors.FromFlatDataAndDimensions(q.Images, batch, 1, q.Size, q.Size))
	require.NoError(t, err)
	answer := map[string][]float32{}
	for i, name := range names {
		answer[name], err = tensors.CopyFlatData[float32](outputs[i])
		require.NoError(t, err)
	}
	return answer
}

func TestNetworksAgreeWithPyTorch(t *testing.T) {
	signature := network.Signature{Input: modeltest.Encoder().Input, Task: bundle.MultiLabel, Classes: 3}
	transformer := network.ViTOf(modeltest.Encoder().Arch, signature, nil)
	signature.Input.Size = 37 // its sides are 19, 10, 5 and 3
	residual := resnet.Classifier{Arch: networktest.ResNet(), Signature: signature}
	signature.Input = hipnet.Input(24)
	hip := hipnet.Classifier{Arch: networktest.Hip(), Signature: signature}
	questions := []question{{Ask: "names"}, classify("vit", transformer, modeltest.Weights(transformer.Specs(), 1), false)}
	transformer.Pooling = vit.MeanPooling
	questions = append(questions, classify("vit", transformer, modeltest.Weights(transformer.Specs(), 2), false))
	for _, training := range []bool{false, true} {
		questions = append(questions, autoencode(training),
			classify("resnet", residual, networktest.Weights(network.Stored(residual), 2), training),
			classify("hip", hip, networktest.Weights(network.Stored(hip), 3), training))
	}
	var answers []map[string][]float32
	oracle.Python(t, "testdata/reference.py", questions, &answers)

	shapes := map[string][]float32{}
	for _, spec := range network.Stored(resNet34()) {
		for _, length := range spec.Shape {
			shapes[spec.Name] = append(shapes[spec.Name], float32(length))
		}
	}
	require.Equal(t, answers[0], shapes)

	for i, q := range questions[1:] {
		for _, backend := range []compute.Backend{models.CPU(), models.Portable(models.FP32)} {
			t.Run(fmt.Sprint(q.Ask, "/training=", q.Training, "/", backend.Name()), func(t *testing.T) {
				got := q.answer(t, backend)
				require.Equal(t, got, q.answer(t, backend), "equal inputs must give equal bits")
				require.Len(t, got, len(answers[i+1]))
				for name, want := range answers[i+1] {
					largest := max(slices.Max(want), -slices.Min(want))
					require.True(t, name != "gradcam" || largest > 1e-3, "an empty map shows nothing")
					require.InDeltaSlice(t, want, got[name], 1e-6+1e-4*float64(largest), name)
				}
			})
		}
	}
}

func TestBFloat16StaysNearFloat32(t *testing.T) {
	residual := resnet.Classifier{Arch: networktest.ResNet(), Signature: network.Signature{Input: hipnet.Input(32), Classes: 3}}
	fast, err := models.Open(models.DeviceCPU, models.BF16)
	require.NoError(t, err)
	for _, q := range []question{autoencode(true), classify("resnet", residual, networktest.Weights(network.Stored(residual), 2), true)} {
		want := q.answer(t, models.CPU())["loss"][0]
		for _, backend := range []compute.Backend{fast, models.Portable(models.BF16)} {
			got := q.answer(t, backend)["loss"][0]
			require.NotEqual(t, want, got)
			require.InEpsilon(t, want, got, 0.02)
		}
	}
}
