package pretrain

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/mae"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/augment"
	"github.com/currimae/currimae/training/cache/cachetest"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/trainer"
)

func masked(s Settings, encoder vit.Encoder, images trainer.Labelled) Masked {
	network := mae.MAE{Encoder: encoder, Decoder: vit.Stack{Width: 8, Depth: 1, Heads: 1}}
	return Masked{Settings: s, Input: Input{Backend: models.CPU(), Images: images}, Encoder: encoder, Network: network}
}

func TestTokensDecayButBiasesAndNormsDoNot(t *testing.T) {
	s := Settings{Settings: trainer.Settings{WeightDecay: 0.05}}
	rules := map[string]trainer.Rule{}
	for _, spec := range masked(s, modeltest.Encoder(), nil).Network.Specs() {
		rules[spec.Name] = s.Optimiser().Rule(spec.Name, spec.Shape)
	}
	for name, decay := range map[string]float64{
		"cls_token": 0.05, "mask_token": 0.05, "patch_embed.proj.weight": 0.05, "decoder_blocks.0.attn.qkv.weight": 0.05,
		"norm.weight": 0, "blocks.1.norm2.bias": 0, "decoder_pred.bias": 0,
	} {
		require.Equal(t, trainer.Rule{RateScale: 1, WeightDecay: decay}, rules[name], name)
	}
}

func TestStagesLearnAndCountOn(t *testing.T) {
	s := Settings{Settings: trainer.Settings{Batch: 8, MicroBatch: 8, BaseRate: 0.3, Betas: [2]float64{0.9, 0.99}}, Augment: augment.Policy{MinArea: 0.9}}
	stage := masked(s, modeltest.Encoder(), trainer.InMemory(phantom.Series(14, 43))).Stage("test", 60, 4, 43)
	stage.Progress = io.Discard
	first, err := stage.Run(t.Context(), models.CPU(), stage.Start())
	require.NoError(t, err)
	second, err := stage.Run(t.Context(), models.CPU(), first.State)
	require.NoError(t, err)
	require.Less(t, second.History.Loss, 0.9*first.History.Loss)
	require.Equal(t, 2*4*5, second.Steps, "two stages of four epochs, each without its partial batch")
}

func TestTheSheetRedrawsTheHiddenPatchesOnly(t *testing.T) {
	job := masked(Settings{Augment: augment.Policy{MinArea: 1}}, modeltest.Encoder(), trainer.InMemory(phantom.Series(12, 1)))
	stage := job.Stage("test", 60, 1, 1)
	// A decoder that draws the same ramp in every patch, standardised for each channel.
	snapshot, input, patch := stage.Start().Weights, job.Encoder.Input, job.Encoder.Patch
	clear(snapshot["decoder_pred.weight"].Data)
	for i := range snapshot["decoder_pred.bias"].Data {
		pixel, channel := i/len(input.Mean), i%len(input.Mean)
		snapshot["decoder_pred.bias"].Data[i] = float32((float64(200+pixel)/255 - input.Mean[channel]) / input.Std[channel])
	}
	sheet, err := stage.Sheet(snapshot)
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
	require.Equal(t, (job.Encoder.Patches()-job.Network.Visible(60))*patch*patch, redrawn)
}

func BenchmarkInput(b *testing.B) {
	encoder := modeltest.ViTS()
	job := masked(Settings{Augment: augment.Policy{MinArea: 0.5, Flip: true}}, encoder, cachetest.Phantoms(b, View(encoder.Input)))
	cachetest.Time(b, job.inputs)
}
