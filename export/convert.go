package export

import (
	"bytes"
	"context"
	"image"

	onnxbackend "github.com/gomlx/compute-onnx"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model/onnx"

	"github.com/currimae/currimae/export/onnxgraph"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/serve/onnxrt"
)

// referenceScores runs the network on GoMLX's own back end. It does so in float64, as that back end's float32
// GELU alone moves scores by 1e-5 or more, and would count against a sound file.
func referenceScores(ctx context.Context, classifier network.Classifier, set weights.Set, images []*image.Gray) ([]float32, error) {
	store, err := models.NewStore(gobackend.GetBackend(), set)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	exec, err := store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
		wide := func(name string) *graph.Node { return graph.ConvertDType(p(name), dtypes.Float64) }
		scores := classifier.Forward(wide, graph.ConvertDType(inputs[0], dtypes.Float64), network.Mode{}).Scores
		return []*graph.Node{graph.ConvertDType(scores, dtypes.Float32)}
	})
	if err != nil {
		return nil, err
	}
	return models.Predict(ctx, exec, images)
}

// toONNX saves the graph that was trained, with a free batch size.
func toONNX(classifier network.Classifier, set weights.Set) ([]byte, error) {
	library, err := onnxrt.LibraryPath()
	if err != nil {
		return nil, err
	}
	onnxbackend.EnableAutoInstall(false)
	backend, err := onnxbackend.New("cpu,log=0,graph_optimization_level=0," + library)
	if err != nil {
		return nil, err
	}
	defer backend.Finalize()
	store, err := models.NewStore(backend, set)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	var heads int
	exec, err := store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
		out := classifier.Forward(p, inputs[0], network.Mode{})
		if heads = out.Heads; out.Attention == nil {
			return []*graph.Node{out.Scores, out.Features}
		}
		return []*graph.Node{out.Scores, out.Features, out.Attention}
	})
	if err != nil {
		return nil, err
	}

	size, axes := classifier.Describe().Input.Size, []string{"batch", "", "", ""}
	input := shapes.MakeDynamic(dtypes.Float32, []int{shapes.DynamicDim, 1, size, size}, axes)
	outputs := []string{bundle.OutputScores, bundle.OutputFeatures, bundle.OutputAttention} // a spare name is ignored
	var saved bytes.Buffer
	err = onnx.Save(backend, exec.WithDynamicAxes(axes), &saved, []shapes.Shape{input}, []string{bundle.InputImage}, outputs)
	if err != nil {
		return nil, err
	}
	folded, err := onnxrt.Fold(saved.Bytes())
	if err != nil {
		return nil, err
	}
	return onnxgraph.FuseAttention(folded, heads)
}
