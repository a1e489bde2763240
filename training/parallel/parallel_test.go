package parallel

import (
	"context"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryPieceIsDoneOnce(t *testing.T) {
	done := make([]int, 1000)
	require.NoError(t, On(t.Context(), 7, len(done), func(_ context.Context, i int) error { done[i]++; return nil }))
	require.Equal(t, slices.Repeat([]int{1}, len(done)), done)
}

func TestAFailureEndsTheOtherPiecesAndIsTheResult(t *testing.T) {
	require.Equal(t, io.EOF, On(t.Context(), 2, 2, func(ctx context.Context, i int) error {
		if i == 1 {
			return io.EOF
		}
		<-ctx.Done()
		return ctx.Err()
	}))
}

func TestWorkThatIsCutShortIsNeverTakenForDone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	done := 0
	require.ErrorIs(t, On(ctx, 1, 5, func(context.Context, int) error { done++; cancel(); return nil }), context.Canceled)
	require.Equal(t, 1, done)
}
