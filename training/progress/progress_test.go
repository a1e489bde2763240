package progress

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheFirstStepCountsTowardsTheRateAndTheTimeLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var drawn bytes.Buffer
		bar := New(&drawn, "job", 100)
		time.Sleep(10 * time.Second)
		require.NoError(t, bar.Add(20))
		require.Contains(t, drawn.String(), "(20/100, 2 images/s) [10s:40s]")
	})
}
