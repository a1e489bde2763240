// Package network is what export, fine-tuning and explanations need of a classifier, whatever its architecture.
package network

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/weights"
)

// Classifier describes a network, and holds none of its weights.
type Classifier interface {
	// Describe says what goes in and what comes out.
	Describe() Signature
	// Validate reports sizes that do not fit together. The other methods may assume that it passed.
	Validate() error
	// Specs declares the weights that gradients train, and Statistics the running statistics of BatchNorm.
	Specs() []weights.Spec
	Statistics() []weights.Spec
	// Draw makes one image's row of Mode.Draws. It is empty for a network that drops nothing.
	Draw(rng *rand.Rand) []float32
	// Forward classifies images [batch,1,size,size] in 0..1.
	Forward(p models.Params, images *graph.Node, mode Mode) Outputs
	// Below is how many times layer decay multiplies the rate of a weight: 0 for the head.
	Below(name string) int
	// MultiplyAdds counts those of the products and convolutions for one image. Papers often call them FLOPs.
	MultiplyAdds() int64
}

// Signature is the input and the output of a classifier.
type Signature struct {
	Input   dicomio.Preprocess
	Task    bundle.Task
	Classes int
}

// Describe lets a classifier embed its Signature.
func (s Signature) Describe() Signature { return s }

// Scores applies the task's sigmoid or softmax to logits [batch,classes].
func (s Signature) Scores(logits *graph.Node) *graph.Node {
	if s.Task == bundle.MultiClass {
		return graph.Softmax(logits, 1)
	}
	return graph.Sigmoid(logits)
}

// Mode is how a forward pass runs. The zero value evaluates.
type Mode struct {
	// Training makes BatchNorm use the statistics of the batch.
	Training bool
	// Draws has a row from Classifier.Draw for each image. Nil drops nothing.
	Draws *graph.Node
}

// Outputs are what a Classifier computes for a batch.
type Outputs struct {
	Logits   *graph.Node // [batch,classes]
	Scores   *graph.Node // [batch,classes], after sigmoid or softmax
	Features *graph.Node // [batch,width], the head's input
	// Attention is [batch,Grid,Grid], the mean over Heads, or nil for a network without.
	Attention *graph.Node
	Heads     int
	// Activation is what Grad-CAM reads: [batch,...,channels], whose last Grid x Grid places lie over the image.
	Activation *graph.Node
	Grid       int
	// Statistics holds, in training, the batch's value of each running statistic, by its name.
	Statistics map[string]*graph.Node
}

// Stored declares all that a trained classifier's file holds.
func Stored(c Classifier) []weights.Spec { return slices.Concat(c.Specs(), c.Statistics()) }

// Parameters is the number of values that training changes by gradients.
func Parameters(c Classifier) (count int) {
	for _, spec := range c.Specs() {
		count += shapes.Make(dtypes.Float32, spec.Shape...).Size()
	}
	return count
}
