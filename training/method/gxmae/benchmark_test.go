package gxmae

import (
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/mae"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/cache/cachetest"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/trainer"
)

func BenchmarkOrderingCachedImages(b *testing.B) {
	images, began := cachetest.Phantoms(b, dataset.Square(256)), cachetest.CPUTime(b)
	for b.Loop() {
		_, err := simplestFirst(b.Context(), images, 32)
		require.NoError(b, err)
	}
	b.ReportMetric((cachetest.CPUTime(b)-began).Seconds()*1000/float64(b.N*images.Len()), "cpu-ms/image")
}

// BenchmarkViTBStep takes steps of one micro-batch with and without the texture losses in turn, so that a busy
// machine slows both alike. The optimiser's update is left out, since a real batch spreads it over 256 images.
func BenchmarkViTBStep(b *testing.B) {
	const images = 4
	s, network := allOn(), mae.MAE{Encoder: modeltest.ViTS(), Decoder: vit.Stack{Width: 512, Depth: 8, Heads: 16}}
	s.Masking, network.Stem, network.Stack = 90, 16, vit.Stack{Width: 768, Depth: 12, Heads: 12}
	rng := trainer.Random(0)
	store, err := models.NewStore(models.CPU(), weights.Init(network.Specs(), rng))
	require.NoError(b, err)
	defer store.Close()
	var execs [2]*model.Exec
	for i := range execs {
		execs[i], err = store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
			outcome := s.objective(network).Loss(p, inputs)
			var trained []*graph.Node
			for _, spec := range network.Specs() {
				trained = append(trained, p(spec.Name))
			}
			loss := [...]*graph.Node{outcome.Terms[0], outcome.Loss}[i]
			// Whole gradients as results would make this a timing of the allocator.
			var samples []*graph.Node
			for _, gradient := range autodiff.Gradient(loss, trained...) {
				samples = append(samples, graph.Slice(graph.Reshape(gradient, -1), graph.AxisRange(0, 1)))
			}
			return []*graph.Node{graph.Concatenate(append(samples, graph.Reshape(loss, 1)), 0)}
		})
		require.NoError(b, err)
	}
	var orders [images][]int32
	for i := range orders {
		for _, patch := range rng.Perm(network.Patches()) {
			orders[i] = append(orders[i], int32(patch))
		}
	}
	views := phantom.Series(224, images)
	step := func(exec *model.Exec) float64 {
		began := cachetest.CPUTime(b)
		_, err := models.Run(exec, trainer.Bytes(views), orders[:])
		require.NoError(b, err)
		return (cachetest.CPUTime(b) - began).Seconds()
	}
	step(execs[0]) // builds the graphs and touches the memory
	step(execs[1])
	var plain, textured float64
	for b.Loop() {
		plain, textured = plain+step(execs[0]), textured+step(execs[1])
	}
	b.ReportMetric(1000*plain/float64(b.N*images), "plain-cpu-ms/image")
	b.ReportMetric(100*(textured/plain-1), "%-added")
}
