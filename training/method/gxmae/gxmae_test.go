package gxmae

import (
	"context"
	"image"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/mae"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/pretrain"
	"github.com/currimae/currimae/training/trainer"
)

func allOn() Settings {
	return Settings{Masking: 66, Curriculum: true, CurriculumStages: 4, CurriculumLevels: 32, Texture: true, TextureWeight: 0.1, TextureLevels: 16}
}

func TestLossesAndGradientsAgreeWithPyTorch(t *testing.T) {
	network := mae.MAE{Encoder: modeltest.Encoder(), Decoder: vit.Stack{Width: 8, Depth: 1, Heads: 2}}
	network.Stem = 5
	s := allOn()
	s.TextureWeight = 20 // so that the pixels' gradient hides no fault of the textures'
	set, images := modeltest.Weights(network.Specs(), 1), phantom.Series(12, 2)
	orders := [][]int32{{4, 0, 7, 2, 8, 1, 3, 6, 5}, {8, 5, 1, 0, 3, 7, 6, 2, 4}}
	var want struct {
		Terms     []float32
		Gradients map[string][]float32
	}
	oracle.Python(t, "testdata/reference.py", map[string]any{"weights": set, "images": models.Pixels(images), "orders": orders, "weight": s.TextureWeight}, &want)

	objective := s.objective(network)
	terms := modeltest.Compute(t, set, func(p models.Params, inputs []*graph.Node) *graph.Node {
		return graph.Stack(objective.Loss(p, inputs).Terms, 0)
	}, trainer.Bytes(images), orders)
	require.InEpsilonSlice(t, want.Terms, terms, 1e-5)

	loss := func(p models.Params, inputs []*graph.Node) *graph.Node { return objective.Loss(p, inputs).Loss }
	fast := modeltest.Gradients(t, models.CPU(), set, loss, trainer.Bytes(images), orders)
	// GoMLX's own float32 GELU is off by 1e-5, so its back end is checked in float64.
	wide := func(x *graph.Node) *graph.Node { return graph.ConvertDType(x, dtypes.Float64) }
	portable := modeltest.Gradients(t, models.Portable(models.FP32), set, func(p models.Params, inputs []*graph.Node) *graph.Node {
		outcome := s.loss(network, func(name string) *graph.Node { return wide(p(name)) }, wide(inputs[0]), inputs[1])
		return graph.ConvertDType(outcome.Loss, dtypes.Float32)
	}, models.Batch(images), orders)
	worst, name := modeltest.WorstError(t, want.Gradients, portable)
	require.Less(t, worst, 1e-5, name)
	if worst, name := modeltest.WorstError(t, want.Gradients, fast); models.CPU().Name() == "fastcpu" {
		require.Less(t, worst, 1e-5, name)
	}
}

// noisy has an image for each number of grey levels, whose entropy grows with it.
func noisy(levels ...int) (images trainer.InMemory) {
	for _, count := range levels {
		img, rng := image.NewGray(image.Rect(0, 0, 32, 32)), rand.New(rand.NewPCG(1, 1))
		for i := range img.Pix {
			img.Pix[i] = uint8(8 * rng.IntN(count))
		}
		images = append(images, img)
	}
	return images
}

func TestLessonsGrowFromTheSimplestImages(t *testing.T) {
	lessons, err := curriculum(t.Context(), noisy(9, 2, 20, 1, 2, 5), 4, 32)
	require.NoError(t, err)
	var places [][]int32
	for _, lesson := range lessons {
		places = append(places, lesson.(trainer.Subset).Places)
	}
	require.Equal(t, [][]int32{{3, 1}, {3, 1, 4}, {3, 1, 4, 5, 0}, {3, 1, 4, 5, 0, 2}}, places)

	stopped, stop := context.WithCancel(t.Context())
	stop()
	_, err = curriculum(stopped, noisy(1, 2), 4, 32)
	require.ErrorIs(t, err, context.Canceled)
}

func stagesOf(t *testing.T, s Settings, settings trainer.Settings, images int) []pretrain.Stage {
	setup := method.Setup{Model: method.Model{Arch: modeltest.Encoder().Arch}, Preprocess: modeltest.Encoder().Input, Pretrain: pretrain.Settings{Settings: settings}}
	plan := s.Plan(setup)
	stages, err := plan.Pretrain(t.Context(), pretrain.Input{Images: trainer.InMemory(phantom.Series(4, images))})
	require.NoError(t, err)
	require.Len(t, stages, plan.Stages)
	return stages
}

func TestTheRateFollowsTheEpochAcrossStages(t *testing.T) {
	settings := trainer.Settings{Epochs: 800, Batch: 8, BaseRate: 0.1, Warmup: 0.05}
	for i, stage := range stagesOf(t, allOn(), settings, 70) {
		images := []int{18, 35, 53, 70}[i]
		require.Equal(t, []int{images, images, 200}, []int{stage.Images, stage.PerEpoch, stage.Passes})
		for _, epoch := range []int{0, 20, 40, 199} {
			rate := stage.Rate(stage.Before+epoch*(images/8), stage.Before+stage.Steps()+stage.After)
			require.InDelta(t, settings.Rate(200*i+epoch, 800), rate, 1e-12)
		}
	}
}

func TestMaxImagesIsTheSameWorkWithAndWithoutTheCurriculum(t *testing.T) {
	for _, maxImages := range []int{200, 20_000} {
		for _, curriculum := range []bool{false, true} {
			s, seen := allOn(), 0
			s.Curriculum = curriculum
			for _, stage := range stagesOf(t, s, trainer.Settings{Epochs: 800, Batch: 1, MaxImages: maxImages}, 100) {
				seen += stage.Steps()
			}
			require.InEpsilon(t, maxImages, seen, 0.02)
		}
	}
}

func TestSwitches(t *testing.T) {
	s, settings := allOn(), trainer.Settings{Epochs: 1, Batch: 8}
	stages := stagesOf(t, s, settings, 1)
	require.Len(t, stages, 4)
	require.Len(t, stages[3].Terms, 3)
	s.Curriculum, s.Texture = false, false
	stages = stagesOf(t, s, settings, 1)
	require.Len(t, stages, 1)
	require.Empty(t, stages[0].Terms)
}
