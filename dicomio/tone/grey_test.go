package tone

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/raster"
)

// standardLevel is PS3.3 C.11.2.1.2.1 as it is written.
func standardLevel(x, centre, width float64) float64 {
	switch {
	case x <= centre-0.5-(width-1)/2:
		return 0
	case x > centre-0.5+(width-1)/2:
		return 255
	}
	return ((x-(centre-0.5))/(width-1) + 0.5) * 255
}

func TestEverySampleFollowsTheWindow(t *testing.T) {
	r := raster.Wrap(raster.Shape{Size: image.Pt(1<<16, 1), Channels: 1}, 16, everySample())
	random := rand.New(rand.NewPCG(3, 4))
	vector := rampVector
	defer func() { rampVector = vector }()
	for range 40 {
		bits := 8 + random.IntN(9)
		window := &Window{Linear, float64(random.IntN(1 << bits)), float64(2 + random.IntN(1<<bits))}
		m := Mapping{Bits: bits, Signed: random.IntN(2) == 0, Slope: 1.5, Intercept: -7, Window: window}
		fast, portable := make([]byte, 1<<16-3), make([]byte, 1<<16-3)
		rampVector = vector
		m.Grey(r)(fast, 3, 0)
		rampVector = nil
		m.Grey(r)(portable, 3, 0)
		require.Equal(t, portable, fast)
		worst := 0.0
		for i, got := range fast {
			stored := (i + 3) % (1 << bits)
			if m.Signed && stored >= 1<<(bits-1) {
				stored -= 1 << bits
			}
			worst = max(worst, math.Abs(float64(got)-standardLevel(1.5*float64(stored)-7, window.Centre, window.Width)))
		}
		require.LessOrEqual(t, worst, 0.500001)
	}
}

func TestAFrameWithNoRangeIsBlack(t *testing.T) {
	r := raster.Wrap(raster.Shape{Size: image.Pt(2, 1), Channels: 1}, 8, []byte{7, 7})
	for _, padding := range [][]int{nil, {7, 7}} {
		levels := []byte{1, 1}
		Mapping{Bits: 8, Slope: 1, Padding: padding}.Grey(r)(levels, 0, 0)
		require.Equal(t, []byte{0, 0}, levels)
	}
}
