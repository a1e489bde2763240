package transpose

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestColumnsBecomeRows(t *testing.T) {
	const width, height = 3 * Lanes, 2 * Lanes
	src := make([]byte, width*height)
	for i := range src {
		src[i] = byte(rand.N(256))
	}
	for _, transpose := range []func(_, _ []byte, _, _ int){Bytes, transposePortable} {
		dst := make([]byte, len(src))
		transpose(dst, src, width, height)
		for i, value := range src {
			require.Equal(t, value, dst[i%width*height+i/width])
		}
	}
}
