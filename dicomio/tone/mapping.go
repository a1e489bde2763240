// Package tone turns stored samples into the levels that a viewer shows (DICOM PS3.3 C.11).
package tone

import "math"

// Model says what the samples of a pixel stand for.
type Model int

// The colour models.
const (
	Grey Model = iota
	Palette
	RGB
	YBR
)

// Mapping is everything that decides how a frame's samples are displayed.
type Mapping struct {
	Model Model
	// A stored value is the Bits bits of a sample from bit Shift up.
	Bits, Shift int
	Signed      bool

	// Modality, if present, takes the place of Slope and Intercept.
	Modality         *LUT
	Slope, Intercept float64
	// VOI, else Window, else the frame's own range, selects the values between black and white.
	VOI    *LUT
	Window *Window
	// Padding is empty, or the least and the greatest stored value that are no part of the picture.
	Padding []int
	Invert  bool

	// Colours holds the red, green and blue tables of a palette.
	Colours []LUT
}

// Stored extracts the stored value from a sample (PS3.5 8.1.1).
func (m *Mapping) Stored(sample uint32) int {
	top := sample << (32 - m.Bits - m.Shift)
	if m.Signed {
		return int(int32(top) >> (32 - m.Bits))
	}
	return int(top >> (32 - m.Bits))
}

// StoredRange returns the least and the greatest value that the stored bits can hold.
func (m *Mapping) StoredRange() (low, high int) {
	if m.Signed {
		low = -1 << (m.Bits - 1)
	}
	return low, low + 1<<m.Bits - 1
}

// Rescaled applies the modality transform (PS3.3 C.11.1).
func (m *Mapping) Rescaled(stored float64) float64 {
	if m.Modality != nil {
		return float64(m.Modality.at(stored))
	}
	return stored*m.Slope + m.Intercept
}

// LUT is a lookup table whose first entry belongs to the input First.
type LUT struct {
	First   int
	Bits    int
	Entries []uint16
}

// at gives inputs beyond either end the entry at that end (PS3.3 C.11.1.1.1).
func (l *LUT) at(input float64) uint16 {
	return l.Entries[int(clamp(input-float64(l.First), float64(len(l.Entries)-1)))]
}

// share returns the entry for input on the scale 0 to 1.
func (l *LUT) share(input float64) float64 {
	return float64(l.at(input)) / float64(int(1)<<l.Bits-1)
}

// Function is a VOI LUT Function.
type Function string

// The functions of PS3.3 C.11.2.1.3.
const (
	Linear      Function = "LINEAR"
	LinearExact Function = "LINEAR_EXACT"
	Sigmoid     Function = "SIGMOID"
)

// Window is a range of modality values that is spread from black to white.
type Window struct {
	Function      Function
	Centre, Width float64
}

// Between returns the window that is black at low and white at high.
func Between(low, high float64) *Window {
	return &Window{Function: LinearExact, Centre: (low + high) / 2, Width: high - low}
}

// Valid reports whether the function allows the width.
func (w *Window) Valid() bool { return w.Width >= 1 || (w.Function != Linear && w.Width > 0) }

// line returns the middle and the extent of a linear window.
func (w *Window) line() (middle, extent float64) {
	if w.Function == Linear { // PS3.3 C.11.2.1.2.1
		return w.Centre - 0.5, w.Width - 1
	}
	return w.Centre, w.Width // PS3.3 C.11.2.1.3.2
}

// share returns 0 for black and 1 for white, and goes beyond them outside a linear window.
func (w *Window) share(value float64) float64 {
	if w.Function == Sigmoid { // PS3.3 C.11.2.1.3.1
		return 1 / (1 + math.Exp(-4*(value-w.Centre)/w.Width))
	}
	switch middle, extent := w.line(); {
	case extent > 0:
		return (value-middle)/extent + 0.5
	case value > middle:
		return 1
	}
	return 0
}

// clamp limits x to the range from 0 to high. What is not a number becomes 0.
func clamp(x, high float64) float64 {
	if x > 0 {
		return min(x, high)
	}
	return 0
}

// level turns a share of white into 8 bits.
func level(share float64) byte { return byte(math.RoundToEven(clamp(share, 1) * 255)) }
