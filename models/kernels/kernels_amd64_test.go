//go:build goexperiment.simd

package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func needs(t testing.TB, supported bool) {
	if !supported {
		t.Skip("the processor lacks the instructions")
	}
}

func normal(rng *rand.Rand, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return values
}

func randomMatrix(rng *rand.Rand, rows, cols int, transposed bool) Matrix {
	if transposed {
		return Rows(normal(rng, rows*cols), rows).Transposed()
	}
	return Rows(normal(rng, rows*cols), cols)
}

// The sizes end inside tiles, vectors and pairs, and span several blocks.
func TestProductsAgreeWithPlainLoops(t *testing.T) {
	needs(t, Supported())
	rng, scratch := rand.New(rand.NewPCG(1, 1)), new(Scratch)
	for _, size := range [][3]int{{1, 1, 1}, {1, 40, 7}, {9, 1, 33}, {5, 17, 1}, {16, 64, 64}, {141, 50, 65}, {11, 421, 35}, {10, 35, 1555}} {
		for variant := range 16 {
			p := Product{Rows: size[0], Cols: size[1], Depth: size[2], BFloat16: variant&8 != 0 && SupportsBFloat16()}
			p.Left, p.Right = randomMatrix(rng, p.Rows, p.Depth, variant&1 != 0), randomMatrix(rng, p.Depth, p.Cols, variant&2 != 0)
			// One more column shows any write past the end of a row.
			p.Into = randomMatrix(rng, p.Rows, p.Cols+1, false)
			want := slices.Clone(p.Into.Data)
			if variant&4 != 0 {
				p.Start = Rows(normal(rng, p.Cols), 0)
			}
			at := func(m Matrix, row, col int) float64 {
				value := m.from(row, col).Data[0]
				if p.BFloat16 {
					fraction, exponent := math.Frexp(float64(value))
					return math.Ldexp(math.Round(fraction*256), exponent-8)
				}
				return float64(value)
			}
			for row := range p.Rows {
				for col := range p.Cols {
					sum := 0.0
					for k := range p.Depth {
						sum += at(p.Left, row, k) * at(p.Right, k, col)
					}
					if p.Start.Data != nil {
						sum += float64(p.Start.Data[col])
					}
					want[row*p.Into.RowStep+col] = float32(sum)
				}
			}
			scratch.Multiply(p)
			require.InDeltaSlice(t, want, p.Into.Data, 2e-4, "size %v, variant %d", size, variant)
		}
	}
}

func TestGELUIsTheExactForm(t *testing.T) {
	needs(t, Supported())
	x := make([]float32, 4096)
	for i := range x {
		x[i] = float32(i-2048) / 100
	}
	values, slopes := make([]float32, len(x)), make([]float32, len(x))
	GELU(values, x, nil)
	GELUBackward(slopes, x, slices.Repeat([]float32{1}, len(x)))
	for i := range x {
		x := float64(x[i])
		below := math.Erfc(-x/math.Sqrt2) / 2
		require.InDelta(t, x*below, values[i], 3e-7*max(1, math.Abs(x)), "at %v", x)
		require.InDelta(t, below+x*math.Exp(-x*x/2)/math.Sqrt(2*math.Pi), slopes[i], 5e-7, "at %v", x)
	}
}

func TestSpread(t *testing.T) {
	needs(t, Supported())
	values, out := []float32{1, 2, 3}, make([]float32, 100)
	for _, repeat := range []int{1, 3, 16, 37} {
		Spread(out, values, repeat, 59)
		for i, value := range out {
			require.Equal(t, values[(59+i)/repeat%3], value)
		}
	}
}

func TestIsZero(t *testing.T) {
	needs(t, Supported())
	require.True(t, IsZero(append(make([]float32, 40), float32(math.Copysign(0, -1)))))
	for place := range 40 {
		for _, value := range []float32{1e-30, float32(math.NaN())} {
			values := make([]float32, 40)
			values[place] = value
			require.False(t, IsZero(values))
		}
	}
}

// BenchmarkMultiply times the three products of ViT-S's first MLP layer, and a tile that never leaves the cache.
func BenchmarkMultiply(b *testing.B) {
	needs(b, SupportsBFloat16())
	rng, scratch := rand.New(rand.NewPCG(1, 1)), new(Scratch)
	for _, rounded := range []bool{false, true} {
		b.Run(fmt.Sprintf("peak/bf16=%v", rounded), func(b *testing.B) {
			left, right, into := randomMatrix(rng, 8, 192, false), randomMatrix(rng, 192, 32, false), randomMatrix(rng, 8, 32, false)
			for b.Loop() {
				multiplyTiles(&Product{Into: into, Left: left, Right: right, Rows: 8, Cols: 32, Depth: 192, BFloat16: rounded}, 0)
			}
			b.ReportMetric(2*8*32*float64(192*192/words(192, rounded)*b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
		for name, size := range map[string][3]int{"forward": {1576, 1536, 384}, "input": {1576, 384, 1536}, "weight": {1536, 384, 1576}} {
			p := Product{Rows: size[0], Cols: size[1], Depth: size[2], BFloat16: rounded, Into: randomMatrix(rng, size[0], size[1], false)}
			p.Left, p.Right = randomMatrix(rng, p.Rows, p.Depth, name == "weight"), randomMatrix(rng, p.Depth, p.Cols, name == "forward")
			b.Run(fmt.Sprintf("%s/bf16=%v", name, rounded), func(b *testing.B) {
				for b.Loop() {
					scratch.Multiply(p)
				}
				b.ReportMetric(2*float64(p.Rows*p.Cols*p.Depth*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
