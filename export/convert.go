package export

import (
	"bytes"
	"context"
	"image"

	"github.com/gomlx/compute"
	onnxbackend "github.com/gomlx/compute-onnx"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/model/onnx"

	"github.com/currimae/currimae/export/onnxgraph"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/serve/onnxrt"
)

// compile puts a classifier's weights on a back end. The caller closes the store.
func compile(backend compute.Backend, network vit.Classifier, set weights.Set) (*models.Store, *model.Exec, error) {
	store, err := models.NewStore(backend, set)
	if err != nil {
		return nil, nil, err
	}
	exec, err := store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
		out := network.Forward(p, inputs[0], nil)
		return []*graph.Node{out.Scores, out.Features, out.Attention}
	})
	return store, exec, err
}

// referenceScores runs the network as training does, on GoMLX's own back end.
func referenceScores(ctx context.Context, network vit.Classifier, set weights.Set, images []*image.Gray) ([]float32, error) {
	store, exec, err := compile(gobackend.GetBackend(), network, set)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	return models.Predict(ctx, exec, images)
}

// toONNX saves the graph that was trained, with a free batch size.
func toONNX(network vit.Classifier, set weights.Set) ([]byte, error) {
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
	store, exec, err := compile(backend, network, set)
	if err != nil {
		return nil, err
	}
	defer store.Close()

	size, axes := network.Input.Size, []string{"batch", "", "", ""}
	input := shapes.MakeDynamic(dtypes.Float32, []int{shapes.DynamicDim, 1, size, size}, axes)
	outputs := []string{bundle.OutputScores, bundle.OutputFeatures, bundle.OutputAttention}
	var saved bytes.Buffer
	err = onnx.Save(backend, exec.WithDynamicAxes(axes), &saved, []shapes.Shape{input}, []string{bundle.InputImage}, outputs)
	if err != nil {
		return nil, err
	}
	folded, err := onnxrt.Fold(saved.Bytes())
	if err != nil {
		return nil, err
	}
	return onnxgraph.FuseAttention(folded, network.Heads)
}
