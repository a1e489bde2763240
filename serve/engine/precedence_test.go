package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABacklogGivesWayAndNeverStarves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p precedence
		waited := func() time.Duration {
			start := time.Now()
			require.NoError(t, p.await(t.Context()))
			return time.Since(start)
		}
		assert.Zero(t, waited()+waited(), "with no direct request")
		done := p.serve()
		assert.Equal(t, 2*trickle, waited()+waited(), "beside one")
		done()
		assert.Equal(t, quietTime, waited()+waited(), "after it")
	})
}
