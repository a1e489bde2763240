package weights

import (
	"math"
	"math/rand/v2"
)

// Spec declares one trainable tensor of a network.
type Spec struct {
	Name  string
	Shape []int
	// Fill gives the tensor its first values. Nil leaves zeros.
	Fill Filler
}

// Filler writes initial values into a tensor of zeros.
type Filler func(t Tensor, rng *rand.Rand)

// Init returns the initial values of specs.
func Init(specs []Spec, rng *rand.Rand) Set {
	set := make(Set, len(specs))
	for _, spec := range specs {
		set[spec.Name] = Zeros(spec.Shape...)
		if spec.Fill != nil {
			spec.Fill(set[spec.Name], rng)
		}
	}
	return set
}

// Ones fills a tensor with 1.
func Ones(t Tensor, _ *rand.Rand) {
	for i := range t.Data {
		t.Data[i] = 1
	}
}

// Normal draws from a normal distribution around 0.
func Normal(deviation float64) Filler {
	return func(t Tensor, rng *rand.Rand) {
		for i := range t.Data {
			t.Data[i] = float32(deviation * rng.NormFloat64())
		}
	}
}

// XavierUniform treats the tensor as one matrix whose first axis is its outputs.
func XavierUniform(t Tensor, rng *rand.Rand) {
	outputs := t.Shape[0]
	bound := math.Sqrt(6 / float64(outputs+len(t.Data)/outputs))
	for i := range t.Data {
		t.Data[i] = float32(bound * (2*rng.Float64() - 1))
	}
}
