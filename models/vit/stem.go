package vit

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/stem"
)

// maxStem is far above what a light CNN needs.
const maxStem = 256

// PatchStem is the CNN before the patch map. Where Stem is 0 it has no width, and never runs.
func (e Encoder) PatchStem() stem.Stem { return stem.Stem{Channels: e.Channels(), Width: e.Stem} }

// embedThroughStem is Embed where a stem sets the channels apart, so that they cannot be folded.
func (e Encoder) embedThroughStem(p models.Params, patches *graph.Node) *graph.Node {
	gains, offsets := e.Standardisation(patches)
	grey := regroup(patches, "patches", e.Patch, e.Patch, 1)
	x := graph.Add(graph.Mul(grey, graph.ExpandLeftToRank(gains, 4)), graph.ExpandLeftToRank(offsets, 4))
	x = regroup(e.PatchStem().Forward(p, x), patches.Shape().AxisName(0), patches.Shape().Dim(1), e.Patch*e.Patch*e.Channels())
	linear := map[string]*graph.Node{
		"weight": graph.Reshape(graph.TransposeAllAxes(p("patch_embed.proj.weight"), 0, 2, 3, 1), e.Width, -1),
		"bias":   p("patch_embed.proj.bias"),
	}
	return Linear(func(name string) *graph.Node { return linear[name] }, x)
}

// regroup gives x the shape dims under a first axis of the length that is left, which has a name if it is free.
func regroup(x *graph.Node, axis string, dims ...int) *graph.Node {
	if !x.Shape().IsDynamic() {
		return graph.Reshape(x, append([]int{-1}, dims...)...)
	}
	specs := perImage(x, dims...)
	specs[0] = graph.NamedInferredDim(axis)
	return graph.DynamicReshape(x, specs...)
}
