package dicomio

import (
	"errors"
	"fmt"
)

// MaxInputSize bounds the sides named by a Preprocess.
const MaxInputSize = 4096

// Preprocess says how a display image becomes a model's input. A bundle stores it.
type Preprocess struct {
	// Size is the side of the square that the model sees.
	Size int `json:"size" yaml:"size"`
	// Resize is the length given to the shorter side before the centre is cropped.
	// Zero resizes the whole image to Size x Size instead.
	Resize int `json:"resize" yaml:"resize"`
	// Mean and Std standardise each of the network's input channels, inside its graph.
	Mean []float64 `json:"mean" yaml:"mean,flow"`
	Std  []float64 `json:"std" yaml:"std,flow"`
}

// Validate reports the first setting that cannot work.
func (p Preprocess) Validate() error {
	switch {
	case p.Size < 1 || p.Size > MaxInputSize:
		return fmt.Errorf("size must be from 1 to %d, not %d", MaxInputSize, p.Size)
	case p.Resize != 0 && (p.Resize < p.Size || p.Resize > MaxInputSize):
		return fmt.Errorf("resize must be 0 (the whole image) or from size to %d, not %d", MaxInputSize, p.Resize)
	case len(p.Mean) != len(p.Std) || (len(p.Mean) != 1 && len(p.Mean) != 3):
		return errors.New("mean and std must both hold one value, or both three")
	}
	for channel, std := range p.Std {
		if mean := p.Mean[channel]; !(mean >= 0 && mean <= 1 && std > 0 && std <= 1) {
			return fmt.Errorf("mean %v and std %v must be on the scale 0 to 1, and std above 0", mean, std)
		}
	}
	return nil
}
