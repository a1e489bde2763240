// Package networktest gives tests small convolutional networks whose every weight and statistic matters.
package networktest

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/currimae/currimae/models/hipnet"
	"github.com/currimae/currimae/models/resnet"
	"github.com/currimae/currimae/models/weights"
)

// ResNet has blocks with and without a shortcut.
func ResNet() resnet.Arch { return resnet.Arch{Width: 4, Depths: []int{1, 2, 1}} }

// Hip has two residual blocks on each side.
func Hip() hipnet.Arch { return hipnet.Arch{Widths: []int{3, 5, 8}, Hidden: 12, Dropout: 0.3} }

// Weights keep the size of a signal from layer to layer. No mean is 0, and no scale or variance is 1.
func Weights(specs []weights.Spec, seed uint64) weights.Set {
	rng := rand.New(rand.NewPCG(seed, 0))
	set := weights.Init(specs, rng)
	for _, name := range set.Names() {
		if len(set[name].Shape) > 1 {
			weights.Normal(math.Sqrt(2*float64(set[name].Shape[0])/float64(len(set[name].Data))))(set[name], rng)
			continue
		}
		for i := range set[name].Data {
			if noise := rng.NormFloat64(); strings.HasSuffix(name, ".running_var") {
				set[name].Data[i] = float32(math.Exp(noise / 2))
			} else {
				set[name].Data[i] += float32(0.2 * noise)
			}
		}
	}
	return set
}
