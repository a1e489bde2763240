package pretrain

import (
	"image"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/trainer"
)

// Autoencoder is a network that is used as mae.MAE is.
type Autoencoder interface {
	Specs() []weights.Spec
	Visible(percent int) int
	Loss(p models.Params, images, order *graph.Node, visible int) *graph.Node
	Redraw(p models.Params, images, order *graph.Node, visible int) *graph.Node
}

// Masked is the pretraining of a transformer that redraws the patches hidden from it.
type Masked struct {
	Settings
	Input
	Encoder vit.Encoder
	Network Autoencoder
}

// Stage hides percent of the patches, for some epochs of perEpoch images. The inputs of its loss are the views, as
// trainer.Bytes gives them, and the orders of their patches.
func (m Masked) Stage(name string, percent, epochs, perEpoch int) Stage {
	visible := m.Network.Visible(percent)
	loss := func(p models.Params, inputs []*graph.Node) *graph.Node {
		return m.Network.Loss(p, trainer.Levels(inputs[0]), inputs[1], visible)
	}
	return Stage{
		Task: trainer.Task{Objective: trainer.Minimise(m.Network.Specs(), loss), Optimiser: m.Optimiser(), Cycle: trainer.Cycle{
			Settings: m.Settings.Settings, Name: name,
			Images: m.Images.Len(), Passes: epochs, PerEpoch: perEpoch, DropPartialBatch: true, Inputs: m.inputs,
		}},
		Masking: percent,
		Sheet:   func(snapshot weights.Set) (*image.Gray, error) { return m.sheet(visible, snapshot) },
	}
}

func (m Masked) inputs(examples []trainer.Example) ([]any, error) {
	views, orders, err := m.views(examples)
	if err != nil {
		return nil, err
	}
	return m.tensors(views, orders), nil
}

// views gives each example a view and a fresh order of its patches.
func (m Masked) views(examples []trainer.Example) (views []*image.Gray, orders []int32, err error) {
	for _, example := range examples {
		source, err := m.Images.Image(example.Index)
		if err != nil {
			return nil, nil, err
		}
		views = append(views, m.Augment.Apply(source, m.Encoder.Input, example.RNG))
		for _, patch := range example.RNG.Perm(m.Encoder.Patches()) {
			orders = append(orders, int32(patch))
		}
	}
	return views, orders, nil
}

func (m Masked) tensors(views []*image.Gray, orders []int32) []any {
	return []any{trainer.Bytes(views), tensors.FromFlatDataAndDimensions(orders, len(views), m.Encoder.Patches())}
}
