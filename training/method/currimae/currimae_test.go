package currimae

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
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
