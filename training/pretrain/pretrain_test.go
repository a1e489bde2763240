package pretrain

import (
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/augment"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/trainer"
)

func TestStageLengths(t *testing.T) {
	fixed, adaptive := Settings{Schedule: "fixed"}, Settings{Schedule: "adaptive"}
	require.Equal(t, [Stages]int{200, 200, 200, 200}, fixed.stageEpochs(800))
	require.Equal(t, [Stages]int{125, 175, 225, 275}, adaptive.stageEpochs(800))
	require.Equal(t, [Stages]int{16, 22, 28, 34}, adaptive.stageEpochs(100))
	for epochs := Stages; epochs < 50; epochs++ {
		for _, s := range []Settings{fixed, adaptive} {
			lengths := s.stageEpochs(epochs)
			require.Positive(t, slices.Min(lengths[:]))
			require.Equal(t, epochs, lengths[0]+lengths[1]+lengths[2]+lengths[3])
		}
	}
}

func TestTokensDecayButBiasesAndNormsDoNot(t *testing.T) {
	s := Settings{Settings: trainer.Settings{WeightDecay: 0.05}, Decoder: vit.Stack{Width: 8, Depth: 1, Heads: 1}}
	rules := map[string]trainer.Rule{}
	for _, spec := range s.Network(modeltest.Encoder()).Specs() {
		rules[spec.Name] = s.rule(spec.Name, spec.Shape)
	}
	for name, decay := range map[string]float64{
		"cls_token": 0.05, "mask_token": 0.05, "patch_embed.proj.weight": 0.05, "decoder_blocks.0.attn.qkv.weight": 0.05,
		"norm.weight": 0, "blocks.1.norm2.bias": 0, "decoder_pred.bias": 0,
	} {
		require.Equal(t, trainer.Rule{RateScale: 1, WeightDecay: decay}, rules[name], name)
	}
}

func TestStagesLearnAndCountOn(t *testing.T) {
	job := Job{
		Settings: Settings{
			Settings: trainer.Settings{Epochs: 16, Batch: 8, MicroBatch: 8, BaseRate: 0.3, Betas: [2]float64{0.9, 0.99}},
			Decoder:  vit.Stack{Width: 8, Depth: 1, Heads: 1}, Masking: [Stages]int{60, 60, 60, 60}, Schedule: "fixed",
			Augment: augment.Policy{MinArea: 0.9},
		},
		Backend: models.CPU(), Encoder: modeltest.Encoder(), Images: phantom.Series(14, 43), Progress: io.Discard,
	}
	first, firstLoss, err := job.Stage(t.Context(), 0, job.Start())
	require.NoError(t, err)
	second, secondLoss, err := job.Stage(t.Context(), 1, first)
	require.NoError(t, err)
	require.Less(t, secondLoss, 0.9*firstLoss)
	require.Equal(t, 2*4*5, second.Steps, "two stages of four epochs, each without its partial batch")
}
