package mae

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/vit"
)

// Reconstruction is what one pass of the autoencoder gives.
type Reconstruction struct {
	Loss *graph.Node
	// Hidden is the hidden patches, and Redrawn those as the decoder sees them. Both are grey levels
	// [batch,hidden,patch*patch] on the scale 0..1, in the sequence that the order has them.
	Hidden, Redrawn *graph.Node
}

// Reconstruct takes the inputs of Loss.
func (m MAE) Reconstruct(p models.Params, images, order *graph.Node, visible int) Reconstruction {
	predicted, hidden := m.predict(p, images, order, visible)
	values := graph.Reshape(predicted, predicted.Shape().Dim(0), predicted.Shape().Dim(1), -1, m.Channels())
	gains, offsets := m.Standardisation(values)
	redrawn := graph.ReduceMean(graph.Div(graph.Sub(values, graph.ExpandLeftToRank(offsets, 4)), graph.ExpandLeftToRank(gains, 4)), 3)
	return Reconstruction{Loss: m.squaredError(predicted, hidden), Hidden: hidden, Redrawn: redrawn}
}

// Redraw is the Redrawn of Reconstruct.
func (m MAE) Redraw(p models.Params, images, order *graph.Node, visible int) *graph.Node {
	return m.Reconstruct(p, images, order, visible).Redrawn
}

// Paste gives images with patches, laid out as Redrawn is, in the place of the hidden ones.
func (m MAE) Paste(images, order, patches *graph.Node) *graph.Node {
	original, places := m.Patchify(images), placesOf(order)
	seen := graph.Gather(original, vit.Span(places, 0, m.Patches()-patches.Shape().Dim(1)))
	pasted := graph.ScatterSum(graph.ZerosLike(original), places, graph.Concatenate([]*graph.Node{seen, patches}, 1), false, true)
	rows := graph.Transpose(graph.Reshape(pasted, -1, m.Grid(), m.Grid(), m.Patch, m.Patch), 2, 3)
	return graph.ReshapeWithShape(rows, images.Shape())
}
