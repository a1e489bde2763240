package mae

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
)

// Redraw takes the inputs of Loss, and gives the hidden patches as the decoder sees them: grey levels
// [batch,hidden,patch*patch] on the scale 0..1, in the sequence that order has them.
func (m MAE) Redraw(p models.Params, images, order *graph.Node, visible int) *graph.Node {
	predicted, _ := m.predict(p, images, order, visible)
	values := graph.Reshape(predicted, predicted.Shape().Dim(0), predicted.Shape().Dim(1), -1, m.Channels())
	gains, offsets := m.Standardisation(values)
	return graph.ReduceMean(graph.Div(graph.Sub(values, graph.ExpandLeftToRank(offsets, 4)), graph.ExpandLeftToRank(gains, 4)), 3)
}
