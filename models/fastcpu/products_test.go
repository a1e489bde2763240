package fastcpu_test

import (
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/weights"
)

func TestStacksOfProductsAgreeWithTheWrappedBackEnd(t *testing.T) {
	for _, c := range []struct{ i, j, k int }{{1, 1, 1}, {5, 3, 7}, {16, 16, 289}, {133, 35, 400}} {
		lengths := map[byte]int{'i': c.i, 'j': c.j, 'k': c.k}
		for _, axes := range []string{"ik,rkj", "ki,rkj", "ik,rjk", "ki,rjk"} {
			set := modeltest.Weights([]weights.Spec{
				{Name: "a", Shape: []int{3, lengths[axes[0]], lengths[axes[1]]}}, {Name: "b", Shape: []int{3, lengths[axes[4]], lengths[axes[5]]}},
			}, 1)
			loss := func(p models.Params, _ []*graph.Node) *graph.Node {
				return graph.ReduceAllSum(graph.Square(graph.Einsum("r"+axes+"->rij", p("a"), p("b"))))
			}
			want := modeltest.Gradients(t, models.Portable(models.FP32), set, loss, float32(0))
			worst, name := modeltest.WorstError(t, want, modeltest.Gradients(t, models.CPU(), set, loss, float32(0)))
			require.Less(t, worst, 1e-5, "%+v %s %s", c, axes, name)
		}
	}
}
