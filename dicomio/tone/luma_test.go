package tone

import (
	"hash/crc32"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLumaOfEveryColourEqualsPillow(t *testing.T) {
	// The CRC-32 of Pillow's convert("L") of all colours in order.
	const want uint32 = 0x15a2d22c
	rgb := make([]byte, 0, 3<<24)
	for colour := range 1 << 24 {
		rgb = append(rgb, byte(colour>>16), byte(colour>>8), byte(colour))
	}
	// Rows of under 16 pixels take the portable code.
	for _, width := range []int{15, 16, 1001} {
		grey := make([]byte, 1<<24)
		for at := 0; at < len(grey); at += width {
			end := min(at+width, len(grey))
			luma(grey[at:end:end], rgb[3*at:3*end:3*end])
		}
		require.Equal(t, want, crc32.ChecksumIEEE(grey), "rows of %d", width)
	}
}
