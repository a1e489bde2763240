package engine_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/serve/servetest"
)

func TestHeldModelsOutliveAReloadAndAreThenFreed(t *testing.T) {
	const picture = servetest.Picture(1)
	old, next := servetest.Spec{}, servetest.Spec{Seed: 1}
	config := old.Write(t)
	scorer, dir := servetest.Open(t, config), config.Bundles[0].Dir
	score := func(model *engine.Model) ([]engine.Result, error) {
		return scorer.ScoreTensor(t.Context(), servetest.For(model), picture.Input())
	}
	assertScores := func(spec servetest.Spec, model *engine.Model) {
		results, err := score(model)
		require.NoError(t, err)
		assert.InDeltaSlice(t, spec.Expected(model.Name, picture), results[0].Scores, tolerance)
	}
	approve := func(*engine.Catalog) error { return nil }
	changed, err := scorer.Reload(t.Context(), approve)
	require.NoError(t, err)
	assert.False(t, changed)

	servetest.Spec{Flaw: servetest.NoActivation}.WriteTo(t, dir)
	_, err = scorer.Reload(t.Context(), approve)
	assert.ErrorIs(t, err, engine.ErrBadScores)
	next.WriteTo(t, dir)
	_, err = scorer.Reload(t.Context(), func(*engine.Catalog) error { return errors.ErrUnsupported })
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	assertScores(old, scorer.Models()[0])

	held, release := scorer.Hold()
	changed, err = scorer.Reload(t.Context(), approve)
	require.NoError(t, err)
	assert.True(t, changed)
	assertScores(next, scorer.Models()[0])
	assertScores(old, held.Models()[0])
	release()
	servetest.Await(t, func() bool {
		_, err := score(held.Models()[0])
		return errors.Is(err, onnxrt.ErrClosed)
	})
}
