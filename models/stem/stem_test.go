package stem_test

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/mae"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/stem"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/phantom"
)

func withStem() vit.Encoder {
	encoder := modeltest.Encoder()
	encoder.Stem = 5
	return encoder
}

func TestTheStemIsSmallAndBelongsToTheEmbedding(t *testing.T) {
	specs := stem.Stem{Channels: 3, Width: 16}.Specs()
	require.Equal(t, 3203, modeltest.Count(specs))
	for _, spec := range specs {
		require.Zero(t, vit.Classifier{Encoder: withStem()}.Layer(spec.Name))
	}
	require.Equal(t, 16, stem.WidthOf(weights.Init(specs, rand.New(rand.NewPCG(1, 1)))))
}

func TestANewStemChangesNothing(t *testing.T) {
	set := weights.Init(withStem().Specs(), rand.New(rand.NewPCG(1, 1)))
	tokens := func(e vit.Encoder) []float32 {
		embed := func(p models.Params, inputs []*graph.Node) *graph.Node { return e.Embed(p, e.Patchify(inputs[0])) }
		return modeltest.Compute(t, set, embed, models.Batch(phantom.Series(12, 2)))
	}
	require.InDeltaSlice(t, tokens(modeltest.Encoder()), tokens(withStem()), 1e-5)
}

// All that the decoder has is the encoder's output, so equal patches from it mean that nothing leaked.
func TestHiddenPixelsReachNothing(t *testing.T) {
	network := mae.MAE{Encoder: withStem(), Decoder: vit.Stack{Width: 8, Depth: 1, Heads: 2}}
	set, order := modeltest.Weights(network.Specs(), 1), []int32{4, 0, 7, 2, 8, 1, 3, 6, 5}
	redraw := func(invert func(patch int32) bool) []float32 {
		img := phantom.Series(12, 1)[0]
		for i := range img.Pix {
			if invert(int32(i/48*3 + i%12/4)) {
				img.Pix[i] ^= 0xff
			}
		}
		return modeltest.Compute(t, set, func(p models.Params, inputs []*graph.Node) *graph.Node {
			return network.Redraw(p, inputs[0], inputs[1], 3)
		}, models.Batch([]*image.Gray{img}), [][]int32{order})
	}
	untouched := redraw(func(int32) bool { return false })
	require.Equal(t, untouched, redraw(func(patch int32) bool { return slices.Contains(order[3:], patch) }))
	require.NotEqual(t, untouched, redraw(func(patch int32) bool { return patch == order[2] }))
}
