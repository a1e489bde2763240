//go:build goexperiment.simd

package kernels

// A tile of the product lives in 16 vector registers.
const (
	tileRows = 8
	tileCols = 2 * Lanes
)

// Matrix is a view of values. One of its steps is 1, or its RowStep is 0 and it repeats one row.
type Matrix struct {
	Data             []float32
	RowStep, ColStep int
}

// Rows views data as rows that start step values apart.
func Rows(data []float32, step int) Matrix { return Matrix{data, step, 1} }

// Transposed swaps rows and columns.
func (m Matrix) Transposed() Matrix { return Matrix{m.Data, m.ColStep, m.RowStep} }

// from drops the rows and columns before the given ones. A matrix without data stays so.
func (m Matrix) from(row, col int) Matrix {
	if m.Data != nil {
		m.Data = m.Data[row*m.RowStep+col*m.ColStep:]
	}
	return m
}

// checked panics unless the matrix holds rows by cols values, which the assembly takes on trust.
func (m Matrix) checked(rows, cols int) *float32 {
	_ = m.Data[(rows-1)*m.RowStep+(cols-1)*m.ColStep]
	return &m.Data[0]
}

// tile is the argument of the assembly, which sets c = start + a·b. Steps count bytes.
type tile struct {
	a, b, c, start                              *float32
	aRowStep, aColStep, bStep, cStep, startStep int
	rows, depth                                 int
	// columns has a bit for each column that exists.
	columns uint32
}

//go:noescape
func wideTile(t *tile)

// narrowTile is for at most Lanes columns.
//
//go:noescape
func narrowTile(t *tile)

// pairedTile takes each value of a and b for a pair of bfloat16.
//
//go:noescape
func pairedTile(t *tile)

var zeroRow [tileCols]float32

// multiplyTile sets c = start + a·b for at most a tile. A start without data is zero.
// Only a may be transposed.
func multiplyTile(c, start, a, b *Matrix, rows, cols, depth int, paired bool) {
	t := tile{
		a: a.checked(rows, depth), b: b.checked(depth, cols), c: c.checked(rows, cols), start: &zeroRow[0],
		aRowStep: 4 * a.RowStep, aColStep: 4 * a.ColStep, bStep: 4 * b.RowStep, cStep: 4 * c.RowStep,
		rows: rows, depth: depth, columns: uint32(1<<cols - 1),
	}
	if start.Data != nil {
		t.start, t.startStep = start.checked(rows, cols), 4*start.RowStep
	}
	switch {
	case paired:
		pairedTile(&t)
	case cols <= Lanes:
		narrowTile(&t)
	default:
		wideTile(&t)
	}
}

// multiplySmall is for matrices that fit the cache as they lie.
func multiplySmall(c, start, a, b Matrix, rows, cols, depth int) {
	for col := 0; col < cols; col += tileCols {
		right := b.from(0, col)
		for row := 0; row < rows; row += tileRows {
			to, from, left := c.from(row, col), start.from(row, col), a.from(row, 0)
			multiplyTile(&to, &from, &left, &right, min(tileRows, rows-row), min(tileCols, cols-col), depth, false)
		}
	}
}
