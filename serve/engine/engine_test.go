package engine_test

import (
	"context"
	"image"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/serve/servetest"
)

const tolerance = 1e-5

func models(t testing.TB, scorer *engine.Engine, names ...string) []*engine.Model {
	var found []*engine.Model
	for _, name := range names {
		model, err := scorer.Model(name)
		require.NoError(t, err)
		found = append(found, model)
	}
	return found
}

// eachScheduler runs a test with one core for each run under load, and with batches on all cores.
func eachScheduler(t *testing.T, spec servetest.Spec, test func(*testing.T, engine.Config)) {
	for name, secondCopy := range map[string]int64{"cores": engine.DefaultSecondCopy, "batcher": 1} {
		t.Run(name, func(t *testing.T) {
			config := spec.Write(t)
			config.Runtime.Threads, config.SecondCopy = 2, secondCopy
			test(t, config)
		})
	}
}

func TestScoresAreTheMeanOfTheMembers(t *testing.T) {
	for _, spec := range []servetest.Spec{{}, {Task: bundle.MultiClass}, {Precision: bundle.Int8}} {
		eachScheduler(t, spec, func(t *testing.T, config engine.Config) {
			gate := servetest.NewGate()
			gate.Open()
			config.Observer = gate
			scorer := servetest.Open(t, config)
			const picture = servetest.Picture(1)
			outcomes, err := scorer.ScoreFiles(t.Context(), servetest.For(scorer.Models()...), picture.PNG(t))
			require.NoError(t, err)
			require.Len(t, outcomes[0].Results, 5)
			for _, result := range outcomes[0].Results {
				assert.InDeltaSlice(t, spec.Expected(result.Model.Name, picture), result.Scores, tolerance)
				assert.Equal(t, image.Rect(0, 0, servetest.Size, servetest.Size), result.Box)
				require.Len(t, result.Members, len(result.Model.Members))
				for index, member := range result.Model.Members {
					assert.InDeltaSlice(t, spec.Expected(member, picture), result.Members[index], tolerance)
				}
			}
			assert.EqualValues(t, 3, gate.Runs.Load(), "five models share three networks")
		})
	}
}

func TestMixedLoadGivesEveryCallerItsOwnScores(t *testing.T) {
	spec := servetest.Spec{}
	eachScheduler(t, spec, func(t *testing.T, config engine.Config) {
		scorer := servetest.Open(t, config)
		var callers sync.WaitGroup
		for caller := range 40 {
			callers.Go(func() {
				picture, model := servetest.Picture(caller+1), scorer.Models()[caller%5]
				for range 10 {
					outcomes, err := scorer.ScoreFiles(t.Context(), servetest.For(model), picture.PNG(t))
					if assert.NoError(t, err) && assert.NoError(t, outcomes[0].Err) {
						assert.InDeltaSlice(t, spec.Expected(model.Name, picture), outcomes[0].Results[0].Scores, tolerance)
					}
				}
			})
		}
		callers.Wait()
		assert.Zero(t, scorer.Budget().InUse())
	})
}

func TestNetworkThatScalesByItsBatchIsNotBatched(t *testing.T) {
	eachScheduler(t, servetest.Spec{Flaw: servetest.ScaleByBatch}, func(t *testing.T, config engine.Config) {
		scorer := servetest.Open(t, config)
		soup := models(t, scorer, "soup")
		dim := slices.Repeat([]float32{0.1}, servetest.Size*servetest.Size)
		alone, err := scorer.ScoreTensor(t.Context(), servetest.For(soup...), dim)
		require.NoError(t, err)
		mixed, err := scorer.ScoreTensor(t.Context(), servetest.For(soup...), slices.Repeat(slices.Concat(dim, servetest.Picture(1).Input()), 100))
		require.NoError(t, err)
		for index := 0; index < len(mixed); index += 2 {
			require.InDeltaSlice(t, alone[0].Scores, mixed[index].Scores, tolerance)
		}
	})
}

func TestFramesKeepTheirOrderAndAFileFailsAloneAndWhole(t *testing.T) {
	spec := servetest.Spec{Flaw: servetest.NaNForBlack}
	eachScheduler(t, spec, func(t *testing.T, config engine.Config) {
		scorer := servetest.Open(t, config)
		frames := []servetest.Picture{1, 2, 3, 4, 5, 6, 7, 8, 9}
		outcomes, err := scorer.ScoreFiles(t.Context(), servetest.For(models(t, scorer, "default")...),
			servetest.DICOM(t, 1, 2, servetest.Black, 4), []byte("not an image"), servetest.DICOM(t, frames...))
		require.NoError(t, err)

		assert.ErrorIs(t, outcomes[0].Err, engine.ErrBadScores)
		assert.Empty(t, outcomes[0].Results)
		code, _ := engine.Explain(outcomes[1].Err)
		assert.EqualValues(t, dicomio.UnknownFormat, code)
		require.Len(t, outcomes[2].Results, len(frames))
		for frame, result := range outcomes[2].Results {
			assert.Equal(t, frame, result.Frame)
			assert.InDeltaSlice(t, spec.Expected("ge2", frames[frame]), result.Scores, tolerance)
		}
		assert.Zero(t, scorer.Budget().InUse())
	})
}

func TestFullQueueRefusesAndGoneCallersAreDropped(t *testing.T) {
	eachScheduler(t, servetest.Spec{}, func(t *testing.T, config engine.Config) {
		gate := servetest.NewGate()
		defer gate.Open()
		config.Observer = gate
		scorer := servetest.Open(t, config)
		score := func(ctx context.Context) error {
			_, err := scorer.ScoreTensor(ctx, servetest.For(models(t, scorer, "soup")...), servetest.Picture(1).Input())
			return err
		}
		var callers sync.WaitGroup
		callers.Go(func() { assert.NoError(t, score(t.Context())) })
		servetest.Await(t, func() bool { return gate.Runs.Load() == 1 })

		leaving, leave := context.WithCancel(t.Context())
		for range engine.DefaultQueue {
			callers.Go(func() { assert.ErrorIs(t, score(leaving), context.Canceled) })
		}
		callers.Go(func() { assert.NoError(t, score(t.Context())) })
		servetest.Await(t, func() bool { return scorer.CheckRoom() != nil })
		assert.ErrorIs(t, score(t.Context()), engine.ErrOverloaded)

		leave()
		servetest.Await(t, func() bool { return scorer.Queued() == 2 })
		gate.Open()
		callers.Wait()
		assert.EqualValues(t, 2, gate.Images.Load())
		assert.EqualValues(t, 2, gate.Results.Load())
		assert.Zero(t, scorer.Budget().InUse())
	})
}

func TestImageThatCanNeverFitIsRefused(t *testing.T) {
	config := servetest.Spec{}.Write(t)
	config.Memory = 1000
	scorer := servetest.Open(t, config)
	outcomes, err := scorer.ScoreFiles(t.Context(), servetest.For(scorer.Models()...), servetest.Picture(1).PNG(t))
	require.NoError(t, err)
	assert.ErrorIs(t, outcomes[0].Err, memory.ErrNeverFits)
}

func TestTensorMustBeWholeImagesWithinRange(t *testing.T) {
	scorer := servetest.Open(t, servetest.Spec{}.Write(t))
	short := servetest.Picture(1).Input()[1:]
	for _, last := range [][]float32{{}, {-0.01}, {1.01}, {float32(math.NaN())}, {0, 0}} {
		_, err := scorer.ScoreTensor(t.Context(), servetest.For(scorer.Models()...), slices.Concat(short, last))
		assert.ErrorIs(t, err, engine.ErrBadTensor)
	}
}

func TestNamedBundles(t *testing.T) {
	chest, eye := servetest.Spec{}, servetest.Spec{Seed: 1, Task: bundle.MultiClass}
	scorer := servetest.Open(t, engine.Config{Bundles: []engine.Source{
		engine.ParseSource("chest=" + chest.Write(t).Bundles[0].Dir), engine.ParseSource("eye=" + eye.Write(t).Bundles[0].Dir),
	}})
	const picture = servetest.Picture(1)
	for name, spec := range map[string]servetest.Spec{"default": chest, "chest.ge2": chest, "eye.default": eye} {
		results, err := scorer.ScoreTensor(t.Context(), servetest.For(models(t, scorer, name)...), picture.Input())
		require.NoError(t, err)
		assert.InDeltaSlice(t, spec.Expected("ge2", picture), results[0].Scores, tolerance)
	}
	_, err := scorer.Model("ge2")
	assert.ErrorIs(t, err, engine.ErrUnknownModel)
	_, err = scorer.ScoreTensor(t.Context(), servetest.For(scorer.Models()...), picture.Input())
	assert.ErrorContains(t, err, "one bundle")
	assert.Equal(t, engine.Source{Dir: "runs/lr=3/bundle"}, engine.ParseSource("runs/lr=3/bundle"))
}

func TestOpenRefusesABundleThatWouldScoreWrongly(t *testing.T) {
	missGate := func(model int) func(*bundle.Manifest) {
		return func(m *bundle.Manifest) {
			m.Models[model].Precisions[bundle.Int8] = bundle.Agreement{Images: 1, CloseShare: 0.5}
		}
	}
	for cause, spec := range map[string]servetest.Spec{
		"a score is":             {Flaw: servetest.NoActivation},
		"3 scores for 2 classes": {Edit: func(m *bundle.Manifest) { m.Classes = m.Classes[:2] }},
		"add up to":              {Edit: func(m *bundle.Manifest) { m.Task = bundle.MultiClass }},
		"invalid dimensions":     {Edit: func(m *bundle.Manifest) { m.Preprocess.Size-- }},
		"ge2 was not exported":   {Precision: bundle.Int8, Edit: func(m *bundle.Manifest) { m.Models[3].Precisions = nil }},
		"ge2 in int8 missed":     {Precision: bundle.Int8, Edit: missGate(3)},
		"m2 in int8 missed":      {Precision: bundle.Int8, Edit: missGate(1)},
	} {
		config := spec.Write(t)
		config.Models = []string{"default"}
		_, err := engine.Open(t.Context(), config)
		assert.ErrorContains(t, err, cause)
	}
	config := servetest.Spec{Precision: bundle.Int8, Edit: missGate(2)}.Write(t)
	config.Models = []string{"ge2", "default"}
	assert.Len(t, servetest.Open(t, config).Models(), 1, "a model that is not served need not pass")
}

func TestOpenRefusesSettingsThatCannotWork(t *testing.T) {
	sound := servetest.Spec{}.Write(t)
	for cause, spoil := range map[string]func(*engine.Config){
		"must be fp32":        func(c *engine.Config) { c.Precision = "bf16" },
		"needs --device cuda": func(c *engine.Config) { c.Precision = bundle.FP16 },
		"CPU only":            func(c *engine.Config) { c.Precision, c.Runtime.Device = bundle.Int8, onnxrt.CUDA },
		"device must be":      func(c *engine.Config) { c.Runtime.Device = "tpu" },
		"CUDA cannot start":   func(c *engine.Config) { c.Runtime = onnxrt.Options{Device: onnxrt.CUDA, GPU: 999} },
		"needs a name":        func(c *engine.Config) { c.Bundles = slices.Repeat(c.Bundles, 2) },
		"choose from soup":    func(c *engine.Config) { c.Models = []string{"ge4"} },
	} {
		config := sound
		spoil(&config)
		_, err := engine.Open(t.Context(), config)
		assert.ErrorContains(t, err, cause)
	}
}
