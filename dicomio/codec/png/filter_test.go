package png

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// predicted is the predictor in the words of the PNG specification, section 9.
func predicted(filter byte, left, up, corner int) int {
	distance := func(v int) int { return max(left+up-corner-v, v-left-up+corner) }
	nearest := slices.MinFunc([]int{left, up, corner}, func(a, b int) int { return distance(a) - distance(b) })
	return []int{0, left, up, (left + up) / 2, nearest}[filter]
}

func TestFiltersAreUndone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, pixelBytes := range []int{1, 2, 3, 4, 6, 8} {
		// Few levels make the ties that Paeth's order must break.
		for _, levels := range []int{4, 256} {
			stride, height := 1+pixelBytes*(1+random.IntN(200)), 1+random.IntN(150)
			want, filtered := make([]byte, stride*height), make([]byte, stride*height)
			at := func(x, y int) int {
				if x < 1 || y < 0 {
					return 0
				}
				return int(want[y*stride+x])
			}
			for i := range want {
				if x, y := i%stride, i/stride; x == 0 {
					want[i] = byte(random.IntN(5))
					filtered[i] = want[i]
				} else {
					want[i] = byte(random.IntN(levels))
					filtered[i] = want[i] - byte(predicted(want[y*stride], at(x-pixelBytes, y), at(x, y-1), at(x-pixelBytes, y-1)))
				}
			}
			for _, undo := range []func([]byte, int, int){restore, restorePortable} {
				got := slices.Clone(filtered)
				undo(got, stride, pixelBytes)
				require.Equal(t, want, got, "%d bytes a pixel", pixelBytes)
			}
		}
	}
}
