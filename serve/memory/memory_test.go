package memory_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/memory"
)

func TestReadReturnsEveryByteWhateverLengthWasDeclared(t *testing.T) {
	budget := memory.NewBudget(384 * memory.MiB)
	content := make([]byte, 33*memory.MiB)
	_, _ = rand.Read(content)
	for _, length := range []int{0, 1, 64 << 10, 64<<10 + 1, len(content)} {
		for _, declared := range []int{-1, length / 2, length, 2 * length} {
			uploads := budget.Uploads()
			read, err := uploads.Read(iotest.HalfReader(bytes.NewReader(content[:length])), int64(declared))
			require.NoError(t, err)
			require.True(t, bytes.Equal(content[:length], read), "%d bytes declared as %d", length, declared)
			assert.Equal(t, length, cap(read))
			assert.GreaterOrEqual(t, budget.InUse(), int64(length))
			uploads.Release()
			assert.Zero(t, budget.InUse())
		}
	}
}

func TestUploadsTellAFullBudgetFromASmallOne(t *testing.T) {
	budget := memory.NewBudget(3 * memory.MiB)
	first, second := budget.Uploads(), budget.Uploads()
	require.NoError(t, first.Reserve(memory.MiB))
	assert.ErrorIs(t, first.Reserve(1), memory.ErrNeverFits)
	_, err := second.Read(bytes.NewReader([]byte{1}), 1)
	assert.ErrorIs(t, err, memory.ErrExhausted)
	first.Release()
	_, err = second.Read(io.MultiReader(bytes.NewReader([]byte{1}), iotest.ErrReader(io.ErrUnexpectedEOF)), 2)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	second.Release()
	assert.Zero(t, budget.InUse())
}

func TestDecodesWaitForEachOtherAndNotForUploads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := memory.NewBudget(150)
		require.NoError(t, budget.Files.Take(50))
		require.NoError(t, budget.Decodes.Wait(t.Context(), 60))
		assert.ErrorIs(t, budget.Decodes.Wait(t.Context(), 101), memory.ErrNeverFits)
		leaving, leave := context.WithCancel(t.Context())
		go func() { assert.ErrorIs(t, budget.Decodes.Wait(leaving, 100), context.Canceled) }()
		go func() { assert.NoError(t, budget.Decodes.Wait(t.Context(), 70)) }()
		synctest.Wait()
		assert.EqualValues(t, 110, budget.InUse())
		leave()
		budget.Decodes.Release(60)
		synctest.Wait()
		assert.EqualValues(t, 120, budget.InUse())
	})
}
