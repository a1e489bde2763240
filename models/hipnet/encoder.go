// Package hipnet is the hip method's residual convolutional autoencoder and its classifier, as GoMLX graphs.
package hipnet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/conv"
	"github.com/currimae/currimae/models/weights"
)

const encoderName = "encoder"

// Arch is the size of the networks.
type Arch struct {
	// Widths is the channels after each halving of the side.
	Widths []int `json:"widths" yaml:"widths,flow"`
	// Hidden is the width of the head's hidden layer, and Dropout the chance that it drops each input of its two layers.
	Hidden  int     `json:"hidden" yaml:"hidden"`
	Dropout float64 `json:"dropout" yaml:"dropout"`
}

// Paper is the published size, whose input has a side of 256.
func Paper() Arch { return Arch{Widths: []int{32, 64, 128, 256, 512}, Hidden: 128, Dropout: 0.7} }

// Input is the preprocessing of a crop with the given side. Its one channel is mapped to -1..1.
func Input(size int) dicomio.Preprocess {
	return dicomio.Preprocess{Size: size, Mean: []float64{0.5}, Std: []float64{0.5}}
}

func (a Arch) validate(input dicomio.Preprocess) error {
	if err := input.Validate(); err != nil {
		return fmt.Errorf("preprocess: %w", err)
	}
	switch {
	case !slices.Equal(input.Mean, Input(0).Mean) || !slices.Equal(input.Std, Input(0).Std):
		return errors.New("preprocess: the hip network needs mean [0.5] and std [0.5]")
	case len(a.Widths) < 1 || len(a.Widths) > 8 || slices.Min(a.Widths) < 1 || slices.Max(a.Widths) > 4096:
		return errors.New("model: widths must list 1 to 8 stages, each of 1 to 4096 channels")
	case input.Size%(1<<len(a.Widths)) != 0:
		return fmt.Errorf("model: an input of %d cannot be halved %d times", input.Size, len(a.Widths))
	case a.Hidden < 1 || a.Hidden > 4096 || !(a.Dropout >= 0 && a.Dropout < 1):
		return errors.New("model: hidden must be from 1 to 4096, and dropout at least 0 and below 1")
	}
	return nil
}

// EncoderSpecs declares what the classifier takes over from the autoencoder, running statistics included.
func (a Arch) EncoderSpecs() []weights.Spec {
	return slices.Concat(a.encoder().Specs(), a.encoder().Statistics())
}

func (a Arch) encoder() (stack conv.Stack) {
	inputs := 1
	for stage, width := range a.Widths {
		name := fmt.Sprintf("%s.%d.", encoderName, stage)
		stack, inputs = append(stack, resize(name, inputs, width, false)), width
		if stage < len(a.Widths)-1 {
			stack = append(stack, residual(name, width))
		}
	}
	return stack
}

// resize halves the side, or doubles it if transposed.
func resize(name string, inputs, outputs int, transposed bool) conv.Block {
	return conv.Block{Layers: []conv.Layer{{
		Name: name + "conv", Norm: name + "bn", Inputs: inputs, Outputs: outputs, Window: conv.Doubling, Bias: true, Transposed: transposed,
	}}}
}

func residual(name string, width int) conv.Block {
	block := conv.Block{Residual: true}
	for _, number := range []string{"1", "2"} {
		block.Layers = append(block.Layers, conv.Layer{
			Name: name + "block.conv" + number, Norm: name + "block.bn" + number, Inputs: width, Outputs: width,
			Window: conv.Window{Size: 3, Stride: 1, Pad: 1},
		})
	}
	return block
}

// centred maps images [batch,1,size,size] from 0..1 to -1..1.
func centred(images *graph.Node) *graph.Node { return graph.AddScalar(graph.MulScalar(images, 2), -1) }
