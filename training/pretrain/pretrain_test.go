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
	"github.com/currimae/currimae/training/cache/cachetest"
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
		Backend: models.CPU(), Encoder: modeltest.Encoder(), Images: trainer.InMemory(phantom.Series(14, 43)), Progress: io.Discard,
	}
	first, err := job.Stage(t.Context(), 0, job.Start(), trainer.Resume{})
	require.NoError(t, err)
	second, err := job.Stage(t.Context(), 1, first.State, trainer.Resume{})
	require.NoError(t, err)
	require.Less(t, second.History.Loss, 0.9*first.History.Loss)
	require.Equal(t, 2*4*5, second.Steps, "two stages of four epochs, each without its partial batch")
}

func TestTheSheetRedrawsTheHiddenPatchesOnly(t *testing.T) {
	job := Job{
		Settings: Settings{Decoder: vit.Stack{Width: 8, Depth: 1, Heads: 1}, Masking: [Stages]int{60}, Augment: augment.Policy{MinArea: 1}},
		Backend:  models.CPU(), Encoder: modeltest.Encoder(), Images: trainer.InMemory(phantom.Series(12, 1)),
	}
	// A decoder that draws the same ramp in every patch, standardised for each channel.
	snapshot, input, patch := job.Start().Weights, job.Encoder.Input, job.Encoder.Patch
	clear(snapshot["decoder_pred.weight"].Data)
	for i := range snapshot["decoder_pred.bias"].Data {
		pixel, channel := i/len(input.Mean), i%len(input.Mean)
		snapshot["decoder_pred.bias"].Data[i] = float32((float64(200+pixel)/255 - input.Mean[channel]) / input.Std[channel])
	}
	sheet, err := job.Sheet(0, snapshot)
	require.NoError(t, err)
	original, pitch, redrawn := phantom.Series(12, 1)[0], input.Size+sheetGap, 0
	for i, level := range original.Pix {
		x, y := i%input.Size, i/input.Size
		require.Equal(t, level, sheet.GrayAt(x, y).Y)
		if shown := [2]uint8{sheet.GrayAt(x, pitch+y).Y, sheet.GrayAt(x, 2*pitch+y).Y}; shown != [2]uint8{level, level} {
			require.Equal(t, [2]uint8{maskLevel, uint8(200 + y%patch*patch + x%patch)}, shown)
			redrawn++
		}
	}
	require.Equal(t, (job.Encoder.Patches()-job.Network(job.Encoder).Visible(60))*patch*patch, redrawn)
}

func BenchmarkInput(b *testing.B) {
	job := Job{Settings: Settings{Augment: augment.Policy{MinArea: 0.5, Flip: true}}, Encoder: modeltest.ViTS()}
	job.Images = cachetest.Phantoms(b, View(job.Encoder))
	cachetest.Time(b, job.inputs)
}
