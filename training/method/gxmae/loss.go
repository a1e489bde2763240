package gxmae

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/mae"
	"github.com/currimae/currimae/models/texture"
	"github.com/currimae/currimae/training/trainer"
)

func (s Settings) objective(network mae.MAE) trainer.Objective {
	return trainer.Objective{
		Specs: network.Specs(), Terms: []string{"pixel", "global_texture", "local_texture"},
		Loss: func(p models.Params, inputs []*graph.Node) trainer.Outcome {
			return s.loss(network, p, trainer.Levels(inputs[0]), inputs[1])
		},
	}
}

// loss is pixel + λ(global + local). The global term compares the co-occurrence matrices of whole images, and the
// local one those of the hidden patches.
func (s Settings) loss(network mae.MAE, p models.Params, images, order *graph.Node) trainer.Outcome {
	distance := func(redrawn, original *graph.Node, side int) *graph.Node {
		return texture.Distance(graph.Reshape(redrawn, -1, side, side), graph.Reshape(original, -1, side, side), s.TextureLevels)
	}
	pass := network.Reconstruct(p, images, order, network.Visible(s.Masking))
	// The decoder is never trained at the visible patches, so those stay the original's.
	global := distance(network.Paste(images, order, pass.Redrawn), images, network.Input.Size)
	local := distance(pass.Redrawn, pass.Hidden, network.Patch)
	return trainer.Outcome{
		Loss:  graph.Add(pass.Loss, graph.MulScalar(graph.Add(global, local), s.TextureWeight)),
		Terms: []*graph.Node{pass.Loss, global, local},
	}
}
