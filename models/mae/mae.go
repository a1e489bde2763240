// Package mae is the masked autoencoder of He et al. (2022) as a GoMLX graph.
package mae

import (
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
)

// MAE is a vision transformer with a decoder that redraws the patches hidden from it.
type MAE struct {
	vit.Encoder
	Decoder vit.Stack
}

// EncoderSpecs declares the weights that fine-tuning starts from.
func (m MAE) EncoderSpecs() []weights.Spec {
	return slices.Concat(m.Encoder.Specs(), vit.NormSpecs(vit.FinalNorm, m.Width))
}

// Specs declares every trained weight. The position tables are constants.
func (m MAE) Specs() []weights.Spec {
	width := m.Decoder.Width
	return slices.Concat(m.EncoderSpecs(),
		vit.LinearSpecs("decoder_embed", m.Width, width),
		[]weights.Spec{{Name: "mask_token", Shape: []int{1, 1, width}, Fill: weights.Normal(0.02)}},
		m.Decoder.Specs("decoder_blocks"),
		vit.NormSpecs("decoder_norm", width),
		vit.LinearSpecs("decoder_pred", width, m.Patch*m.Patch*m.Channels()))
}

// Visible is the number of patches left in view when percent of them are masked.
func (m MAE) Visible(percent int) int { return m.Patches() * (100 - percent) / 100 }

// Loss is the mean squared error on the hidden patches of images [batch,1,size,size] in 0..1.
// Each row of order [batch,patches] is a permutation whose first visible entries stay in view.
//
// Attention ignores the order of its tokens, so they stay shuffled throughout and carry their positions along.
func (m MAE) Loss(p models.Params, images, order *graph.Node, visible int) *graph.Node {
	return m.squaredError(m.predict(p, images, order, visible))
}

func (m MAE) squaredError(predicted, hidden *graph.Node) *graph.Node {
	return graph.ReduceAllMean(graph.Square(graph.Sub(predicted, m.target(hidden))))
}

// predict gives the decoder's output, and the hidden patches that it stands for.
func (m MAE) predict(p models.Params, images, order *graph.Node, visible int) (predicted, hidden *graph.Node) {
	patches := graph.Gather(m.Patchify(images), placesOf(order))
	order = graph.ExpandAxes(order, -1)
	latent := m.encode(p, vit.Span(patches, 0, visible), vit.Span(order, 0, visible))
	return m.decode(p, latent, order), vit.Span(patches, visible, m.Patches())
}

// placesOf pairs each entry of order with the number of its image, as [batch,patches,2].
func placesOf(order *graph.Node) *graph.Node {
	order = graph.ExpandAxes(order, -1)
	return graph.Concatenate([]*graph.Node{graph.Iota(order.Graph(), order.Shape(), 0), order}, 2)
}

// encode gives [batch,1+visible,width], the class token first.
func (m MAE) encode(p models.Params, patches, places *graph.Node) *graph.Node {
	x := vit.Prepend(p(vit.ClassToken), graph.Add(m.Embed(p, patches), m.positions(places, m.Width, patches.DType())))
	x, _ = m.Forward(p.In(vit.Blocks), x, nil, 0, x.Shape().Dim(1))
	return vit.Norm(p.In(vit.FinalNorm), x)
}

// decode gives [batch,hidden,patch*patch*channels].
func (m MAE) decode(p models.Params, latent, order *graph.Node) *graph.Node {
	seen := latent.Shape().Dim(1)
	x, positions := vit.Linear(p.In("decoder_embed"), latent), m.positions(order, m.Decoder.Width, latent.DType())
	x = graph.Concatenate([]*graph.Node{
		vit.Span(x, 0, 1),
		graph.Add(vit.Span(x, 1, seen), vit.Span(positions, 0, seen-1)),
		graph.Add(p("mask_token"), vit.Span(positions, seen-1, m.Patches())),
	}, 1)
	x, _ = m.Decoder.Forward(p.In("decoder_blocks"), x, nil, seen, 1+m.Patches())
	return vit.Linear(p.In("decoder_pred"), vit.Norm(p.In("decoder_norm"), x))
}

// target standardises grey patches for each channel, the channel varying fastest.
func (m MAE) target(patches *graph.Node) *graph.Node {
	gains, offsets := m.Standardisation(patches)
	values := graph.Mul(graph.ExpandAxes(patches, -1), graph.ExpandLeftToRank(gains, 4))
	values = graph.Add(values, graph.ExpandLeftToRank(offsets, 4))
	return graph.Reshape(values, patches.Shape().Dim(0), patches.Shape().Dim(1), -1)
}

// positions looks up the sine-cosine rows of the patches at places [batch,n,1].
func (m MAE) positions(places *graph.Node, width int, dtype dtypes.DType) *graph.Node {
	table := tensors.FromFlatDataAndDimensions(vit.Positions(m.Grid(), width).Data[width:], m.Patches(), width)
	return graph.Gather(graph.ConvertDType(graph.ConstTensor(places.Graph(), table), dtype), places)
}
