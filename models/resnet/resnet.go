// Package resnet is the residual network of He et al. (2016) with basic blocks, as a GoMLX graph with the weight
// names and shapes of torchvision and timm.
package resnet

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/conv"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
)

const (
	stem = "conv1"
	head = "fc"
)

// Arch is the size of a ResNet.
type Arch struct {
	// Width is the channels of the first stage. Each later one has twice the channels at half the side.
	Width int `json:"width" yaml:"width"`
	// Depths is the number of blocks in each stage.
	Depths []int `json:"depths" yaml:"depths,flow"`
}

// ResNet34 is the papers' baseline.
func ResNet34() Arch { return Arch{Width: 64, Depths: []int{3, 4, 6, 3}} }

// Classifier is a ResNet as a network.Classifier.
type Classifier struct {
	Arch
	network.Signature
}

// Validate reports sizes that cannot work.
func (c Classifier) Validate() error {
	if err := c.Input.Validate(); err != nil {
		return fmt.Errorf("preprocess: %w", err)
	}
	switch {
	case len(c.Depths) < 1 || len(c.Depths) > 4 || slices.Min(c.Depths) < 1 || slices.Max(c.Depths) > 64:
		return errors.New("model: depths must list 1 to 4 stages, each of 1 to 64 blocks")
	case c.Width < 1 || c.Width > 512:
		return errors.New("model: width must be from 1 to 512")
	}
	return nil
}

func (c Classifier) stack() conv.Stack {
	layer := func(name, norm string, inputs, outputs, size, stride int) conv.Layer {
		return conv.Layer{
			Name: name, Norm: norm, Inputs: inputs, Outputs: outputs, Window: conv.Window{Size: size, Stride: stride, Pad: size / 2},
			Fill: weights.Normal(math.Sqrt(2 / float64(outputs*size*size))), // He et al. (2015), by fan-out
		}
	}
	stack := conv.Stack{{
		Layers: []conv.Layer{layer(stem, "bn1", len(c.Input.Mean), c.Width, 7, 2)},
		Pool:   conv.Window{Size: 3, Stride: 2, Pad: 1},
	}}
	inputs := c.Width
	for stage, depth := range c.Depths {
		for b := range depth {
			name, outputs := fmt.Sprintf("layer%d.%d.", stage+1, b), c.Width<<stage
			block, stride := conv.Block{Residual: true}, 1
			if outputs != inputs {
				stride = 2
				block.Shortcut = []conv.Layer{layer(name+"downsample.0", name+"downsample.1", inputs, outputs, 1, stride)}
			}
			block.Layers = []conv.Layer{
				layer(name+"conv1", name+"bn1", inputs, outputs, 3, stride),
				layer(name+"conv2", name+"bn2", outputs, outputs, 3, 1),
			}
			stack, inputs = append(stack, block), outputs
		}
	}
	return stack
}

func (c Classifier) features() int { return c.Width << (len(c.Depths) - 1) }

// Specs declares the trained weights, with torchvision's start.
func (c Classifier) Specs() []weights.Spec {
	return slices.Concat(c.stack().Specs(), conv.LinearSpecs(head, c.features(), c.Classes))
}

// Statistics declares the running statistics.
func (c Classifier) Statistics() []weights.Spec { return c.stack().Statistics() }

// Draw is empty, as a ResNet drops nothing.
func (Classifier) Draw(*rand.Rand) []float32 { return nil }

// Below is always 0, as a ResNet is fine-tuned without layer decay.
func (Classifier) Below(string) int { return 0 }

// MultiplyAdds counts the network as published, with every channel of the input.
func (c Classifier) MultiplyAdds() int64 {
	return c.stack().MultiplyAdds(c.Input.Size) + int64(c.features()*c.Classes)
}

// Forward classifies images [batch,1,size,size] in 0..1.
func (c Classifier) Forward(p models.Params, images *graph.Node, mode network.Mode) network.Outputs {
	x, kernel := c.fold(conv.Map(images), p(stem+".weight"))
	pass := conv.NewPass(func(name string) *graph.Node {
		if name == stem+".weight" {
			return kernel
		}
		return p(name)
	}, mode.Training)
	x = c.stack().Forward(pass, x)
	features := conv.Average(x)
	logits := vit.Linear(p.In(head), features)
	return network.Outputs{
		Logits: logits, Scores: c.Scores(logits), Features: features,
		Activation: x, Grid: x.Shape().Dim(1), Statistics: pass.Statistics,
	}
}

// fold moves the standardisation of the grey image's copies into the stem's kernel. Their offsets cannot become a
// bias, as the padding has none, so they are the weights of a second channel that is 1 inside the image.
func (c Classifier) fold(grey, kernel *graph.Node) (x, folded *graph.Node) {
	gains, offsets := vit.Encoder{Input: c.Input}.Standardisation(grey)
	weigh := func(perChannel *graph.Node) *graph.Node {
		return graph.ReduceAndKeep(graph.Mul(kernel, graph.Reshape(perChannel, 1, -1, 1, 1)), graph.ReduceSum, 1)
	}
	inside := graph.OnePlus(graph.MulScalar(grey, 0))
	return graph.Concatenate([]*graph.Node{grey, inside}, 3), graph.Concatenate([]*graph.Node{weigh(gains), weigh(offsets)}, 1)
}
