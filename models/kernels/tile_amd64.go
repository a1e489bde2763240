//go:build goexperiment.simd

package kernels

import "unsafe"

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

// Prefetch starts values on their way to the cache.
//
//go:noescape
func Prefetch(values []float32)

// prefetchRow is for rows that lie too far apart for the processor to foresee them. The row need not exist.
func (m Matrix) prefetchRow(row, cols int) {
	if start := row * m.RowStep; start+cols <= len(m.Data) {
		Prefetch(m.Data[start : start+cols])
	}
}

var zeroRow [tileCols]float32

// multiplyTiles computes p from its matrices as they lie, of which only Left may be transposed. Each tileCols columns
// of Right start panelStep values after the last. With BFloat16, the values are pairs already.
func multiplyTiles(p *Product, panelStep int) {
	lastPanel := (p.Cols - 1) / tileCols
	_ = p.Right.Data[lastPanel*panelStep+(p.Depth-1)*p.Right.RowStep+(p.Cols-1)%tileCols]
	left, right, into := p.Left.checked(p.Rows, p.Depth), &p.Right.Data[0], p.Into.checked(p.Rows, p.Cols)
	t := tile{
		aRowStep: 4 * p.Left.RowStep, aColStep: 4 * p.Left.ColStep, bStep: 4 * p.Right.RowStep, cStep: 4 * p.Into.RowStep,
		start: &zeroRow[0], depth: p.Depth,
	}
	var start *float32
	if p.Start.Data != nil {
		start, t.startStep = p.Start.checked(p.Rows, p.Cols), 4*p.Start.RowStep
	}
	for row := 0; row < p.Rows; row += tileRows {
		t.a, t.rows = after(left, row*t.aRowStep), min(tileRows, p.Rows-row)
		for col := 0; col < p.Cols; col += tileCols {
			cols := min(tileCols, p.Cols-col)
			t.b, t.c, t.columns = after(right, col/tileCols*4*panelStep), after(into, row*t.cStep+4*col), uint32(1<<cols-1)
			if start != nil {
				t.start = after(start, row*t.startStep+4*col)
			}
			switch {
			case p.BFloat16:
				pairedTile(&t)
			case cols <= Lanes:
				narrowTile(&t)
			default:
				wideTile(&t)
			}
		}
	}
}

func after(value *float32, bytes int) *float32 {
	return (*float32)(unsafe.Add(unsafe.Pointer(value), bytes))
}

// multiplySmall sets c = start + a·b, for matrices that fit the cache as they lie.
func multiplySmall(c, start, a, b Matrix, rows, cols, depth int) {
	multiplyTiles(&Product{Into: c, Start: start, Left: a, Right: b, Rows: rows, Cols: cols, Depth: depth}, tileCols)
}
