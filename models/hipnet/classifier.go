package hipnet

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/conv"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
)

// Classifier is the encoder with a head of two layers, as a network.Classifier.
// The paper's is multi-label with one class.
type Classifier struct {
	Arch
	network.Signature
}

// Validate reports sizes that do not fit together.
func (c Classifier) Validate() error { return c.validate(c.Input) }

func (c Classifier) features() int { return c.Widths[len(c.Widths)-1] }

// Specs declares the trained weights.
func (c Classifier) Specs() []weights.Spec {
	return slices.Concat(c.encoder().Specs(),
		conv.LinearSpecs("head.fc1", c.features(), c.Hidden), conv.LinearSpecs("head.fc2", c.Hidden, c.Classes))
}

// Statistics declares the running statistics.
func (c Classifier) Statistics() []weights.Spec { return c.encoder().Statistics() }

// Draw gives, for each input of the head's two layers, 0 if it is dropped and else 1/(1-p).
func (c Classifier) Draw(rng *rand.Rand) []float32 {
	scales := make([]float32, c.features()+c.Hidden)
	for i := range scales {
		if rng.Float64() >= c.Dropout {
			scales[i] = float32(1 / (1 - c.Dropout))
		}
	}
	return scales
}

// Below is 1 for the whole encoder, so that a layer decay of 0.2 gives it a fifth of the head's rate.
func (Classifier) Below(name string) int {
	if strings.HasPrefix(name, encoderName+".") {
		return 1
	}
	return 0
}

// MultiplyAdds counts those of one image.
func (c Classifier) MultiplyAdds() int64 {
	return c.encoder().MultiplyAdds(c.Input.Size) + int64((c.features()+c.Classes)*c.Hidden)
}

// Forward classifies images [batch,1,size,size] in 0..1.
func (c Classifier) Forward(p models.Params, images *graph.Node, mode network.Mode) network.Outputs {
	dropout := func(x *graph.Node, first int) *graph.Node {
		if mode.Draws == nil {
			return x
		}
		return graph.Mul(x, vit.Span(mode.Draws, first, first+x.Shape().Dim(1)))
	}
	pass := conv.NewPass(p, mode.Training)
	x := c.encoder().Forward(pass, conv.Map(centred(images)))
	features := conv.Average(x)
	hidden := activation.Relu(vit.Linear(p.In("head.fc1"), dropout(features, 0)))
	logits := vit.Linear(p.In("head.fc2"), dropout(hidden, c.features()))
	return network.Outputs{
		Logits: logits, Scores: c.Scores(logits), Features: features,
		Activation: x, Grid: x.Shape().Dim(1), Statistics: pass.Statistics,
	}
}
