//go:build goexperiment.simd

package kernels

import "slices"

// A packed block of the right matrix and one of the left fit a level-2 cache of 1 MiB together.
const (
	blockWords = 384
	blockCols  = 384
	blockRows  = 128
)

// Product is Into = Start + Left·Right, where Left is Rows by Depth and Right is Depth by Cols.
type Product struct {
	// Start may be Into itself, and is zero where it has no data. Neither of the two may be transposed.
	Into, Start, Left, Right Matrix
	Rows, Cols, Depth        int
	// BFloat16 rounds Left and Right. The sums stay in float32.
	BFloat16 bool
}

// Multiply computes p.
func (s *Scratch) Multiply(p Product) {
	depthStep := ceilDiv(p.Depth, ceilDiv(words(p.Depth, p.BFloat16), blockWords))
	colStep := ceilDiv(ceilDiv(p.Cols, ceilDiv(p.Cols, blockCols)), tileCols) * tileCols
	for col := 0; col < p.Cols; col += colStep {
		block := p
		block.Into, block.Start, block.Cols = p.Into.from(0, col), p.Start.from(0, col), min(colStep, p.Cols-col)
		for k := 0; k < p.Depth; k += depthStep {
			block.Left, block.Right, block.Depth = p.Left.from(0, k), p.Right.from(k, col), min(depthStep, p.Depth-k)
			s.multiplyBlock(block)
			block.Start = block.Into
		}
	}
}

func (s *Scratch) multiplyBlock(p Product) {
	depth := words(p.Depth, p.BFloat16)
	panels := s.pack(&s.right, p.Right, p.Depth, p.Cols, p.BFloat16)
	strip := Product{Right: Rows(panels, tileCols), Cols: p.Cols, Depth: depth, BFloat16: p.BFloat16}
	var leftPanels []float32
	for row := 0; row < p.Rows; row += tileRows {
		left, rows := p.Left.from(row, 0), min(tileRows, p.Rows-row)
		switch inBlock := row % blockRows; {
		case left.ColStep != 1:
			if inBlock == 0 {
				leftPanels = s.pack(&s.left, left.Transposed(), p.Depth, min(blockRows, p.Rows-row), p.BFloat16)
			}
			left = Rows(leftPanels[inBlock/tileCols*panelStep(depth)+inBlock%tileCols:], tileCols).Transposed()
		case p.BFloat16:
			left = pairRows(&s.left, left, rows, p.Depth)
		}
		strip.Into, strip.Start, strip.Left, strip.Rows = p.Into.from(row, 0), p.Start.from(row, 0), left, rows
		multiplyTiles(&strip, panelStep(depth))
	}
}

// AddRows adds each row of values to sums, which is as long as a row.
func AddRows(sums, values []float32) {
	whole := vectors(sums)
	for ; len(values) > 0; values = values[len(sums):] {
		for i, value := range vectors(values)[:len(whole)] {
			whole[i] = whole[i].Add(value)
		}
		for i := len(whole) * Lanes; i < len(sums); i++ {
			sums[i] += values[i]
		}
	}
}

// IsZero reports whether every value is 0.
func IsZero(values []float32) bool {
	for _, value := range vectors(values) {
		if value.Equal(vector{}).ToBits() != 1<<Lanes-1 {
			return false
		}
	}
	return !slices.ContainsFunc(values[len(values)/Lanes*Lanes:], func(value float32) bool { return value != 0 })
}
