package baseline

import (
	"fmt"
	"math"

	"github.com/currimae/currimae/models/weights"
)

// resizePositions takes a table [1,1+grid*grid,width] to another grid as the MAE repository does, with PyTorch's
// bicubic interpolation. The class token's row stays.
func resizePositions(table weights.Tensor, shape []int) (weights.Tensor, error) {
	side := func(rows int) int { return int(math.Sqrt(float64(rows - 1))) }
	width := shape[2]
	if s := table.Shape; len(s) != 3 || s[0] != 1 || s[1] < 2 || s[1] != 1+side(s[1])*side(s[1]) || s[2] != width {
		return weights.Tensor{}, fmt.Errorf("its position table has shape %v, which is not a class token and a square of patches of width %d", s, width)
	}
	from, to := side(table.Shape[1]), side(shape[1])
	out := weights.Zeros(shape...)
	copy(out.Data, table.Data[:width])
	for patch := range to * to {
		for _, down := range cubicTaps(patch/to, from, to) {
			for _, across := range cubicTaps(patch%to, from, to) {
				for k, value := range table.Data[(1+down.place*from+across.place)*width:][:width] {
					out.Data[(1+patch)*width+k] += float32(down.weight*across.weight) * value
				}
			}
		}
	}
	return out, nil
}

type tap struct {
	place  int
	weight float64
}

// cubicTaps is Keys's kernel with a = -0.75 between the centres of cells, the border repeated.
func cubicTaps(place, from, to int) (taps [4]tap) {
	const a = -0.75
	centre := (float64(place)+0.5)*float64(from)/float64(to) - 0.5
	for i := range taps {
		source := int(math.Floor(centre)) - 1 + i
		x := math.Abs(centre - float64(source))
		taps[i] = tap{min(max(source, 0), from-1), ((a+2)*x-(a+3))*x*x + 1}
		if x > 1 {
			taps[i].weight = a * (((x-5)*x+8)*x - 4)
		}
	}
	return taps
}
