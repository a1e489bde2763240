package trainer

import (
	"math"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/weights"
)

func TestPretrainingRateIsACosineWithNoFloor(t *testing.T) {
	s := Settings{Batch: 256, BaseRate: 1.5e-4}
	require.Equal(t, 1.5e-4, s.Rate(0, 100))
	require.InEpsilon(t, 0.75e-4, s.Rate(50, 100), 1e-12)
	require.InEpsilon(t, 3.7008e-8, s.Rate(99, 100), 1e-4)
	s.Batch = 64
	require.Equal(t, 1.5e-4/4, s.Rate(0, 100))
}

func TestFinetuningRateWarmsUpForFiveEpochs(t *testing.T) {
	s := Settings{Batch: 128, BaseRate: 2.5e-3, MinRate: 1e-5, Warmup: 5.0 / 75}
	for epoch, rate := range map[float64]float64{0: 0, 2.5: 6.25e-4, 5: 1.25e-3, 40: 6.3e-4, 75: 1e-5} {
		require.InDelta(t, rate, s.Rate(int(epoch*10), 750), 1e-12, "epoch %v", epoch)
	}
	require.Equal(t, 1.25e-3, s.Rate(0, 1), "a single step must learn")
}

func TestAGPUTakesWholeBatchesUnlessToldOtherwise(t *testing.T) {
	s := Settings{Batch: 256, MicroBatch: 8}
	require.Equal(t, 8, s.MicroBatchOn(false))
	require.Equal(t, 256, s.MicroBatchOn(true))
	s.GPUMicroBatch = 64
	require.Equal(t, 64, s.MicroBatchOn(true))
}

func TestLength(t *testing.T) {
	for _, c := range []struct{ epochs, maxImages, wantEpochs, wantPerEpoch int }{
		{800, 0, 800, 1000}, {1, 0, 4, 1000}, {10, 50_000, 10, 1000}, {800, 20_600, 21, 1000}, {800, 600, 4, 150}, {800, 1, 4, 1},
	} {
		epochs, perEpoch := Settings{Epochs: c.epochs, MaxImages: c.maxImages}.Length(1000, 4)
		require.Equal(t, []int{c.wantEpochs, c.wantPerEpoch}, []int{epochs, perEpoch}, "%+v", c)
	}
}

// newMeanFinder trains one number towards the mean of its inputs.
func newMeanFinder(t *testing.T, state State) *Trainer {
	specs := []weights.Spec{{Name: "w", Shape: []int{1}, Fill: weights.Ones}}
	if state.Weights == nil {
		state.Weights = weights.Init(specs, nil)
	}
	optimiser := AdamW{Betas: [2]float64{0.9, 0.99}, Rule: func(string, []int) Rule { return Rule{RateScale: 0.5, WeightDecay: 0.1} }}
	trainer, err := New(models.CPU(), Minimise(specs, func(p models.Params, inputs []*graph.Node) *graph.Node {
		return graph.ReduceAllMean(graph.Square(graph.Sub(inputs[0], p("w"))))
	}), state, optimiser, 2)
	require.NoError(t, err)
	t.Cleanup(trainer.Close)
	return trainer
}

func stepped(t *testing.T, trainer *Trainer, parts ...[]float32) State {
	var batch []MicroBatch
	for _, part := range parts {
		batch = append(batch, MicroBatch{Images: len(part), Inputs: []any{part}})
	}
	_, err := trainer.Step(t.Context(), batch, 0.2)
	require.NoError(t, err)
	state, err := trainer.State()
	require.NoError(t, err)
	return state
}

func TestFirstStepDecaysAndMovesByTheScaledRate(t *testing.T) {
	state := stepped(t, newMeanFinder(t, State{}), []float32{5})
	require.InDelta(t, 1*(1-0.1*0.1)+0.1, state.Weights["w"].Data[0], 1e-6)
}

func TestUnequalMicroBatchesGiveTheWholeBatchsGradient(t *testing.T) {
	state := stepped(t, newMeanFinder(t, State{}), []float32{2, 3}, []float32{11}, []float32{4})
	require.InDelta(t, 0.1*2*(1-5), state.Moments[firstMoment+"w"].Data[0], 1e-6)
}

func TestAStateCarriesOnExactly(t *testing.T) {
	unbroken := newMeanFinder(t, State{})
	resumed := newMeanFinder(t, stepped(t, unbroken, []float32{5}))
	require.Equal(t, stepped(t, unbroken, []float32{-2}), stepped(t, resumed, []float32{-2}))
}

func TestALossThatIsNotFiniteStopsTraining(t *testing.T) {
	_, err := newMeanFinder(t, State{}).Step(t.Context(), []MicroBatch{{1, []any{[]float32{float32(math.Inf(1))}}}}, 0.1)
	require.ErrorContains(t, err, "no longer finite")
}
