package conv

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/weights"
)

const (
	// Momentum is how far a step moves each running statistic towards the batch's.
	Momentum = 0.1

	normEpsilon     = 1e-5
	runningMean     = ".running_mean"
	runningVariance = ".running_var"
)

// Doubling is the window of Enlarge.
var Doubling = Window{Size: 4, Stride: 2, Pad: 1}

// Pass is one forward pass.
type Pass struct {
	Params models.Params
	// Statistics is nil in evaluation. In training it receives the batch's value of each running statistic.
	Statistics map[string]*graph.Node
}

// NewPass starts a pass that trains or evaluates.
func NewPass(p models.Params, training bool) Pass {
	if training {
		return Pass{p, map[string]*graph.Node{}}
	}
	return Pass{Params: p}
}

// Layer is a convolution and, unless Norm is empty, the BatchNorm of that name.
type Layer struct {
	Name, Norm      string
	Inputs, Outputs int
	Window
	Bias bool
	// Transposed layers have a bias and the window Doubling.
	Transposed bool
	// Fill starts the kernel. Nil is PyTorch's default.
	Fill weights.Filler
}

// Specs declares the trained weights.
func (l Layer) Specs() []weights.Spec {
	shape := []int{l.Outputs, l.Inputs, l.Size, l.Size}
	if l.Transposed {
		shape[0], shape[1] = shape[1], shape[0]
	}
	fill := uniform(shape[1] * l.Size * l.Size)
	specs := []weights.Spec{{Name: l.Name + ".weight", Shape: shape, Fill: fill}}
	if l.Fill != nil {
		specs[0].Fill = l.Fill
	}
	if l.Bias {
		specs = append(specs, l.vector(l.Name+".bias", fill))
	}
	if l.Norm != "" {
		specs = append(specs, l.vector(l.Norm+".weight", weights.Ones), l.vector(l.Norm+".bias", nil))
	}
	return specs
}

// Statistics declares the running statistics.
func (l Layer) Statistics() []weights.Spec {
	if l.Norm == "" {
		return nil
	}
	return []weights.Spec{l.vector(l.Norm+runningMean, nil), l.vector(l.Norm+runningVariance, weights.Ones)}
}

func (l Layer) vector(name string, fill weights.Filler) weights.Spec {
	return weights.Spec{Name: name, Shape: []int{l.Outputs}, Fill: fill}
}

// Apply runs the layer. In evaluation the norm is folded into the kernel and the bias.
func (l Layer) Apply(pass Pass, x *graph.Node) *graph.Node {
	p := pass.Params
	kernel, bias := p(l.Name+".weight"), (*graph.Node)(nil)
	if l.Bias {
		bias = p(l.Name + ".bias")
	}
	switch {
	case l.Norm == "":
		return l.convolve(x, kernel, bias)
	case pass.Statistics != nil:
		return l.normalise(pass, l.convolve(x, kernel, bias))
	}
	scale, offset := l.scale(p, p(l.Norm+runningVariance)), graph.Neg(p(l.Norm+runningMean))
	if l.Bias {
		offset = graph.Add(offset, bias)
	}
	perOutput := graph.Reshape(scale, -1, 1, 1, 1)
	if l.Transposed {
		perOutput = graph.Reshape(scale, 1, -1, 1, 1)
	}
	return l.convolve(x, graph.Mul(kernel, perOutput), graph.Add(graph.Mul(offset, scale), p(l.Norm+".bias")))
}

func (l Layer) convolve(x, kernel, bias *graph.Node) *graph.Node {
	if l.Transposed {
		return Enlarge(x, kernel, bias)
	}
	return Convolve(x, kernel, bias, l.Window)
}

// normalise divides by the batch's biased variance and reports the unbiased one, as PyTorch does.
func (l Layer) normalise(pass Pass, x *graph.Node) *graph.Node {
	count := float64(x.Shape().Size() / l.Outputs)
	if count < 2 {
		panic(errors.New("BatchNorm cannot train on one value for each channel: use a larger micro-batch or input"))
	}
	// Columns are summed first, as one long sum in float32 loses digits.
	average := func(x *graph.Node) *graph.Node {
		return graph.DivScalar(graph.ReduceSum(graph.ReduceSum(x, 0, 1), 0), count)
	}
	mean := average(x)
	centred := graph.Sub(x, perChannel(mean))
	variance := average(graph.Mul(centred, centred))
	pass.Statistics[l.Norm+runningMean] = mean
	pass.Statistics[l.Norm+runningVariance] = graph.MulScalar(variance, count/(count-1))
	return graph.Add(graph.Mul(centred, perChannel(l.scale(pass.Params, variance))), perChannel(pass.Params(l.Norm+".bias")))
}

func (l Layer) scale(p models.Params, variance *graph.Node) *graph.Node {
	return graph.Div(p(l.Norm+".weight"), graph.Sqrt(graph.AddScalar(variance, normEpsilon)))
}

// LinearSpecs declares the weights of vit.Linear with PyTorch's default start.
func LinearSpecs(name string, inputs, outputs int) []weights.Spec {
	return []weights.Spec{
		{Name: name + ".weight", Shape: []int{outputs, inputs}, Fill: uniform(inputs)},
		{Name: name + ".bias", Shape: []int{outputs}, Fill: uniform(inputs)},
	}
}

// uniform draws within ±1/√fanIn.
func uniform(fanIn int) weights.Filler {
	bound := 1 / math.Sqrt(float64(fanIn))
	return func(t weights.Tensor, rng *rand.Rand) {
		for i := range t.Data {
			t.Data[i] = float32(bound * (2*rng.Float64() - 1))
		}
	}
}
