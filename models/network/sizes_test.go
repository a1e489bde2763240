package network_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/hipnet"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/resnet"
	"github.com/currimae/currimae/models/weights"
)

func resNet34() resnet.Classifier {
	return resnet.Classifier{Arch: resnet.ResNet34(), Signature: network.Signature{Input: modeltest.ViTS().Input, Classes: 6}}
}

func paperHip() hipnet.Classifier {
	return hipnet.Classifier{Arch: hipnet.Paper(), Signature: network.Signature{Input: hipnet.Input(256), Classes: 1}}
}

func TestParameterCountsAreThePapers(t *testing.T) {
	require.Equal(t, 21_287_750, network.Parameters(resNet34()))
	require.Equal(t, 21_304_774, modeltest.Count(network.Stored(resNet34())))
	hip := paperHip()
	require.Equal(t, 4_423_201, network.Parameters(hip))
	require.Equal(t, 4_357_408, modeltest.Count(hip.EncoderSpecs())-modeltest.Count(hip.Statistics()))
	require.Equal(t, 8_713_281, modeltest.Count(hipnet.Autoencoder{Arch: hip.Arch}.Specs()))
}

// torchvision lists 3.66 G for resnet34 and 17.56 G for vit_b_16, with 1,000 classes.
func TestMultiplyAddsAreThePublishedOnes(t *testing.T) {
	residual, base := resNet34(), modeltest.ViTS().Arch
	residual.Classes, base.Width = 1000, 768
	require.InDelta(t, 3.664e9, residual.MultiplyAdds(), 1e6)
	require.InDelta(t, 17.564e9, network.ViTOf(base, residual.Signature, nil).MultiplyAdds(), 1e6)
}

func TestTheHipClassifierSharesTheEncoderAndSlowsIt(t *testing.T) {
	hip := paperHip()
	autoencoder := hipnet.Autoencoder{Arch: hip.Arch}
	pretrained, shared := weights.Init(slices.Concat(autoencoder.Specs(), autoencoder.Statistics()), rand.New(rand.NewPCG(1, 1))), weights.Set{}
	for _, spec := range network.Stored(hip) {
		tensor, found := pretrained[spec.Name]
		if found {
			shared[spec.Name] = tensor
		}
		require.Equal(t, found, hip.Below(spec.Name) == 1, spec.Name)
	}
	require.NoError(t, shared.Check(hip.EncoderSpecs()))
	require.InEpsilon(t, 1.0/64, slices.Max(pretrained["decoder.0.conv.weight"].Data), 1e-3, "the fan-in is 16 x 256 outputs")
}

func TestDropoutKeepsTheMean(t *testing.T) {
	rng, sum, kept := rand.New(rand.NewPCG(1, 1)), 0.0, 0.0
	for range 100 {
		for _, scale := range paperHip().Draw(rng) {
			sum, kept = sum+float64(scale), kept+float64(min(scale, 1))
		}
	}
	require.InDelta(t, 1, sum/64000, 0.02)
	require.InDelta(t, 0.3, kept/64000, 0.01)
}

func TestSizesThatCannotWorkAreRefused(t *testing.T) {
	shallow, odd, unscaled := resNet34(), paperHip(), paperHip()
	require.NoError(t, shallow.Validate())
	require.NoError(t, odd.Validate())
	shallow.Depths, odd.Input.Size, unscaled.Input.Std = nil, 240, []float64{1}
	require.ErrorContains(t, shallow.Validate(), "depths")
	require.ErrorContains(t, odd.Validate(), "cannot be halved 5 times")
	require.ErrorContains(t, unscaled.Validate(), "std [0.5]")
}
