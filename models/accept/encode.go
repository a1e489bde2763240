package accept

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/currimae/currimae/dicomio"
)

// header ends in the format's version. The side and the check's numbers follow, as little-endian float64.
const header = "currimae pixel check\n\x01"

// MaxFileBytes bounds a stored check.
const MaxFileBytes = 1 << 20

// largestNumber is beyond any that Fit gives, and keeps every sum finite.
const largestNumber = 1e12

// numbers lists what is stored, in order.
func (c *PixelCheck) numbers(side *float64) []*float64 {
	numbers := []*float64{side, &c.minContrast, &c.limit}
	for i := range c.normals {
		normal := &c.normals[i]
		numbers = append(numbers, &normal.median, &normal.spread)
		for _, values := range [][]float64{normal.mean, normal.whitening} {
			for j := range values {
				numbers = append(numbers, &values[j])
			}
		}
	}
	return numbers
}

// Encode returns the check as a file.
func (c *PixelCheck) Encode() []byte {
	data := []byte(header)
	for _, number := range c.numbers(new(float64(c.side))) {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(*number))
	}
	return data
}

// Parse reads what Encode wrote.
func Parse(data []byte) (*PixelCheck, error) {
	data, known := bytes.CutPrefix(data, []byte(header))
	if !known {
		return nil, errors.New("it is not in a format that this release reads")
	}
	check := &PixelCheck{}
	for i, aspect := range aspects {
		check.normals[i] = normal{mean: make([]float64, aspect.length), whitening: make([]float64, aspect.length*(aspect.length+1)/2)}
	}
	var side float64
	numbers := check.numbers(&side)
	if len(data) != 8*len(numbers) {
		return nil, errors.New("it has the wrong length")
	}
	for i, number := range numbers {
		if *number = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:])); !(math.Abs(*number) <= largestNumber) {
			return nil, errors.New("it holds a number that is out of range")
		}
	}
	check.side = int(side)
	if float64(check.side) != side || check.side < 1 || check.side > dicomio.MaxInputSize ||
		check.minContrast < blankContrast || check.limit <= 0 ||
		slices.ContainsFunc(check.normals[:], func(n normal) bool { return n.median < 0 || n.spread <= 0 }) {
		return nil, errors.New("its size or one of its limits is out of range")
	}
	return check, nil
}
