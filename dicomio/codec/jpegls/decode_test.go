package jpegls

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/codec/jpegstream"
)

func TestOrderIsTheStandardsAtEveryStep(t *testing.T) {
	d := newDecoder(&Scan{stream: &jpegstream.Stream{Bits: 16}})
	for count := 1; count <= 255; count++ {
		require.Zero(t, d.order(count, 0))
		for k := range 17 {
			require.Equal(t, k, d.order(count, count<<k), "count %d", count)
			require.Equal(t, k+1, d.order(count, count<<k+1), "count %d", count)
		}
	}
}
