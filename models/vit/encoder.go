// Package vit is the vision transformer as a GoMLX graph, with timm's weight names and shapes.
package vit

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/weights"
)

// Names of the weights that training treats apart.
const (
	ClassToken    = "cls_token"
	PositionTable = "pos_embed"
	Blocks        = "blocks"
	FinalNorm     = "norm"
)

// Arch is the size of a vision transformer.
type Arch struct {
	Stack `yaml:",inline"`
	Patch int `json:"patch" yaml:"patch"`
	// Stem is the width of the CNN that each patch passes through first, or 0 for none.
	Stem int `json:"stem,omitempty" yaml:"stem"`
}

// Encoder is a vision transformer for images prepared in a given way.
type Encoder struct {
	Arch
	Input dicomio.Preprocess
}

// Validate reports sizes that do not fit together.
func (e Encoder) Validate() error {
	if err := e.Input.Validate(); err != nil {
		return fmt.Errorf("preprocess: %w", err)
	}
	if e.Patch < 1 || e.Input.Size%e.Patch != 0 {
		return fmt.Errorf("model: patches of %d pixels do not tile an input of %d", e.Patch, e.Input.Size)
	}
	if e.Stem < 0 || e.Stem > maxStem {
		return fmt.Errorf("model: stem must be a width from 1 to %d, or 0 for none", maxStem)
	}
	if err := e.Stack.Validate(); err != nil {
		return fmt.Errorf("model: %w", err)
	}
	return nil
}

// Grid is the number of patches along a side.
func (e Encoder) Grid() int { return e.Input.Size / e.Patch }

// Patches is the number of patches in an image.
func (e Encoder) Patches() int { return e.Grid() * e.Grid() }

// Channels is the number of copies of the grey image that the weights expect.
func (e Encoder) Channels() int { return len(e.Input.Mean) }

// Specs declares the class token, the patch map, the blocks and any stem.
func (e Encoder) Specs() []weights.Spec {
	specs := slices.Concat([]weights.Spec{
		{Name: ClassToken, Shape: []int{1, 1, e.Width}, Fill: weights.Normal(0.02)},
		{Name: "patch_embed.proj.weight", Shape: []int{e.Width, e.Channels(), e.Patch, e.Patch}, Fill: weights.XavierUniform},
		{Name: "patch_embed.proj.bias", Shape: []int{e.Width}},
	}, e.Stack.Specs(Blocks))
	if e.Stem > 0 {
		specs = append(specs, e.PatchStem().Specs()...)
	}
	return specs
}

// Patchify cuts images [batch,1,size,size] into [batch,patches,patch*patch], row by row.
func (e Encoder) Patchify(images *graph.Node) *graph.Node {
	rows := reshape(images, e.Grid(), e.Patch, e.Grid(), e.Patch)
	return reshape(graph.Transpose(rows, 2, 3), e.Patches(), e.Patch*e.Patch)
}

// Standardisation returns, for each channel, the gain and offset that standardise grey levels in 0..1.
func (e Encoder) Standardisation(levels *graph.Node) (gains, offsets *graph.Node) {
	var gain, offset []float64
	for c, std := range e.Input.Std {
		gain, offset = append(gain, 1/std), append(offset, -e.Input.Mean[c]/std)
	}
	return graph.ConstAs(levels, gain), graph.ConstAs(levels, offset)
}

// Embed maps grey patches in 0..1 to tokens. Every channel is the same grey level under its own gain and
// offset, so those fold into the weights, and the map runs on one channel.
func (e Encoder) Embed(p models.Params, patches *graph.Node) *graph.Node {
	if e.Stem > 0 {
		return e.embedThroughStem(p, patches)
	}
	gains, offsets := e.Standardisation(patches)
	kernel := graph.Reshape(p("patch_embed.proj.weight"), e.Width, e.Channels(), e.Patch*e.Patch)
	times := func(perChannel *graph.Node) *graph.Node {
		return graph.Mul(kernel, graph.Reshape(perChannel, 1, e.Channels(), 1))
	}
	folded := map[string]*graph.Node{
		"weight": graph.ReduceSum(times(gains), 1),
		"bias":   graph.Add(p("patch_embed.proj.bias"), graph.ReduceSum(times(offsets), 1, 2)),
	}
	return Linear(func(name string) *graph.Node { return folded[name] }, patches)
}
