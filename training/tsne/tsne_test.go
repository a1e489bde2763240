package tsne

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/currimae/currimae/models/oracle"
)

// clusters has four overlapping groups, an outlier and two equal vectors.
func clusters(n, width int) (vectors *mat.Dense, rows [][]float64) {
	rng := rand.New(rand.NewPCG(1, 1))
	vectors = mat.NewDense(n, width, nil)
	for i := range n {
		row := vectors.RawRowView(i)
		for j := range row {
			row[j] = 5 + rng.NormFloat64()
		}
		row[i%4] += 4
		rows = append(rows, row)
	}
	rows[0][5] += 30
	copy(rows[1], rows[2])
	return vectors, rows
}

func TestAgreesWithScikitLearn(t *testing.T) {
	vectors, rows := clusters(120, 12)
	points, err := Embed(t.Context(), vectors)
	require.NoError(t, err)
	type quality struct{ Divergence, Trust float64 }
	var want struct {
		Affinities   [][]float64
		Gradient     []float64
		Ours, Theirs quality
	}
	oracle.Python(t, "testdata/reference.py", map[string]any{"vectors": rows, "points": points}, &want)

	p := affinities(vectors, 30)
	for i, slopes := range gradient(p, points, 12) {
		require.InDeltaSlice(t, want.Affinities[i][:i], p.RawRowView(i)[:i], 1e-7)
		require.InDeltaSlice(t, want.Gradient[2*i:2*i+2], slopes[:], 1e-5)
	}
	// The descent is chaotic, so the points themselves differ.
	t.Logf("ours %+v, scikit-learn's %+v", want.Ours, want.Theirs)
	require.Less(t, want.Ours.Divergence, 1.1*want.Theirs.Divergence)
	require.Greater(t, want.Ours.Trust, want.Theirs.Trust-0.01)
}

func TestFewVectorsGiveFinitePoints(t *testing.T) {
	vectors, _ := clusters(MinPoints, 64)
	points, err := Embed(t.Context(), vectors)
	require.NoError(t, err)
	for _, point := range points {
		require.Less(t, math.Hypot(point[0], point[1]), 1e6)
	}
}

func TestRefusals(t *testing.T) {
	broken, _ := clusters(9, 6)
	broken.Set(3, 3, math.NaN())
	for message, vectors := range map[string]*mat.Dense{
		"not 4": mat.NewDense(4, 3, nil), "not 5001": mat.NewDense(5001, 2, nil), "differ": mat.NewDense(9, 3, nil), "finite": broken,
	} {
		_, err := Embed(t.Context(), vectors)
		require.ErrorContains(t, err, message)
	}
}
