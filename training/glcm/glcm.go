// Package glcm is the grey-level co-occurrence matrix of Haralick et al. (1973) and its features, as scikit-image
// defines them.
package glcm

import (
	"image"
	"math"
)

// Matrix is the share of neighbouring pixels that have each pair of levels. It is symmetric and sums to 1.
type Matrix struct {
	Levels int
	// Shares has a row for each level.
	Shares []float64
}

// offsets lead to the neighbours at 0, 45, 90 and 135 degrees.
var offsets = [...]image.Point{{1, 0}, {1, 1}, {0, 1}, {-1, 1}}

// Of is the mean of the four offsets' matrices, for an image of at least 2 x 2 pixels and at most 256 levels.
func Of(img *image.Gray, levels int) Matrix {
	size := img.Rect.Size()
	quantised := make([]uint8, size.X*size.Y)
	for y := range size.Y {
		for x, grey := range img.Pix[y*img.Stride:][:size.X] {
			quantised[y*size.X+x] = quantise(grey, levels)
		}
	}
	m := Matrix{levels, make([]float64, levels*levels)}
	counts := make([]uint32, len(m.Shares))
	for _, offset := range offsets {
		clear(counts)
		left, width, height := max(-offset.X, 0), size.X-offset.X*offset.X, size.Y-offset.Y
		for y := range height {
			second := quantised[(y+offset.Y)*size.X+left+offset.X:][:width]
			for x, first := range quantised[y*size.X+left:][:width] {
				counts[int(first)*levels+int(second[x])]++
			}
		}
		total := float64(2 * len(offsets) * width * height)
		for i := range levels {
			for j := range levels {
				m.Shares[i*levels+j] += float64(counts[i*levels+j]+counts[j*levels+i]) / total
			}
		}
	}
	return m
}

func quantise(grey uint8, levels int) uint8 { return uint8(int(grey) * levels >> 8) }

// Entropy is -Σ M ln M.
func (m Matrix) Entropy() float64 {
	return m.sum(func(share, _ float64) float64 { return -share * math.Log(share) })
}

// Energy is √Σ M².
func (m Matrix) Energy() float64 {
	return math.Sqrt(m.sum(func(share, _ float64) float64 { return share * share }))
}

// Contrast is Σ (i-j)² M.
func (m Matrix) Contrast() float64 {
	return m.sum(func(share, gap float64) float64 { return share * gap * gap })
}

// Homogeneity is Σ M / (1 + (i-j)²).
func (m Matrix) Homogeneity() float64 {
	return m.sum(func(share, gap float64) float64 { return share / (1 + gap*gap) })
}

// sum adds a term for each pair of levels that occurs.
func (m Matrix) sum(term func(share, gap float64) float64) (total float64) {
	for cell, share := range m.Shares {
		if share > 0 {
			total += term(share, float64(cell/m.Levels-cell%m.Levels))
		}
	}
	return total
}

// TileContrasts gives the Contrast of each tile of 2 x 2 pixels, row by row. An odd last row or column is left out.
func TileContrasts(img *image.Gray, levels int) (contrasts []float64) {
	gap := func(first, second int) float64 {
		difference := float64(quantise(img.Pix[first], levels)) - float64(quantise(img.Pix[second], levels))
		return difference * difference
	}
	for y := range img.Rect.Dy() / 2 {
		for x := range img.Rect.Dx() / 2 {
			top := 2 * (y*img.Stride + x)
			bottom := top + img.Stride
			straight := gap(top, top+1) + gap(bottom, bottom+1) + gap(top, bottom) + gap(top+1, bottom+1)
			contrasts = append(contrasts, (straight/2+gap(top, bottom+1)+gap(top+1, bottom))/float64(len(offsets)))
		}
	}
	return contrasts
}
