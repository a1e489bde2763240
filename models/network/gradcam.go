package network

import (
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
)

// GradCAM is the map [batch,Grid,Grid] of Selvaraju et al. (2017) for a class, not yet scaled.
// The outputs must be those of evaluation, where no image bears on another's logit.
func (o Outputs) GradCAM(class int) *graph.Node {
	batch, channels := o.Activation.Shape().Dim(0), o.Activation.Shape().Dim(-1)
	overImage := func(x *graph.Node) *graph.Node {
		x = graph.Reshape(x, batch, -1, channels)
		return graph.SliceAxis(x, 1, graph.AxisRangeToEnd(x.Shape().Dim(1)-o.Grid*o.Grid))
	}
	logit := graph.ReduceAllSum(graph.SliceAxis(o.Logits, 1, graph.AxisElem(class)))
	importance := graph.ReduceAndKeep(overImage(autodiff.Gradient(logit, o.Activation)[0]), graph.ReduceMean, 1)
	evidence := graph.ReduceSum(graph.Mul(overImage(o.Activation), importance), 2)
	return graph.Reshape(graph.MaxScalar(evidence, 0), batch, o.Grid, o.Grid)
}
