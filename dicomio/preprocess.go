package dicomio

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/currimae/currimae/dicomio/frame"
	"github.com/currimae/currimae/dicomio/hipcrop"
	"github.com/currimae/currimae/dicomio/landmarks"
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
	// DecodeWhole forbids decoding at a reduced size, which rounds some pixels to the next grey level.
	DecodeWhole bool `json:"decode_whole" yaml:"decode_whole"`
	// Landmarks, if set, make the model see a crop around each hip instead of the whole image.
	Landmarks hipcrop.Settings `json:"landmarks,omitzero" yaml:"landmarks,omitempty"`
}

// NeedsLandmarks reports whether inputs come from File.Hips, and not from File.Input.
func (p Preprocess) NeedsLandmarks() bool { return p.Landmarks != hipcrop.Settings{} }

// MayReduce reports whether some files could be decoded at a reduced size.
func (p Preprocess) MayReduce() bool {
	return !p.DecodeWhole && !p.NeedsLandmarks() && max(p.Size, p.Resize) >= frame.MinReducedView
}

// Validate reports the first setting that cannot work.
func (p Preprocess) Validate() error {
	if err := p.validateGeometry(); err != nil {
		return err
	}
	if len(p.Mean) != len(p.Std) || (len(p.Mean) != 1 && len(p.Mean) != 3) {
		return errors.New("mean and std must both hold one value, or both three")
	}
	for channel, std := range p.Std {
		if mean := p.Mean[channel]; !(mean >= 0 && mean <= 1 && std > 0 && std <= 1) {
			return fmt.Errorf("mean %v and std %v must be on the scale 0 to 1, and std above 0", mean, std)
		}
	}
	return nil
}

func (p Preprocess) validateGeometry() error {
	switch {
	case p.Size < 1 || p.Size > MaxInputSize:
		return fmt.Errorf("size must be from 1 to %d, not %d", MaxInputSize, p.Size)
	case p.NeedsLandmarks() && p.Resize != 0:
		return errors.New("resize must be 0 with landmarks, which place the crop")
	case p.NeedsLandmarks():
		return p.Landmarks.Validate(p.Size)
	case p.Resize != 0 && (p.Resize < p.Size || p.Resize > MaxInputSize):
		return fmt.Errorf("resize must be 0 (the whole image) or from size to %d, not %d", MaxInputSize, p.Resize)
	}
	return nil
}

// Preset returns the preprocessing that goes by a name: "imagenet" or "medical-mae".
func Preset(name string) (Preprocess, bool) {
	p := Preprocess{Size: 224, Resize: 256}
	switch name {
	case "imagenet":
		p.Mean, p.Std = []float64{0.485, 0.456, 0.406}, []float64{0.229, 0.224, 0.225}
	case "medical-mae":
		p.Mean, p.Std = []float64{0.5056, 0.5056, 0.5056}, []float64{0.252, 0.252, 0.252}
	default:
		return Preprocess{}, false
	}
	return p, true
}

// geometry returns the size that a display image is resized to, and the part of that which the model sees.
func (p Preprocess) geometry(display image.Point) (resized image.Point, crop image.Rectangle) {
	square := image.Pt(p.Size, p.Size)
	if p.Resize == 0 {
		return square, image.Rectangle{Max: square}
	}
	resized = display.Mul(p.Resize).Div(min(display.X, display.Y))
	margin := func(side int) int { return int(math.RoundToEven(float64(side-p.Size) / 2)) }
	return resized, image.Rectangle{Max: square}.Add(image.Pt(margin(resized.X), margin(resized.Y)))
}

// Input is what a model sees of one frame, or of one hip.
type Input struct {
	// Pixels is Size x Size, with no gap between rows and its origin at zero.
	Pixels *image.Gray
	// Box is the part of the display image that Pixels shows.
	Box image.Rectangle
	// Picture is the whole display image, shrunk, if it was asked for.
	Picture *image.Gray
	// Hip and its Landmarks, in Pixels, are set by File.Hips. The left hip's Pixels mirror its Box.
	Hip       landmarks.Side
	Landmarks *landmarks.Hip
}

// Floats writes the pixels, divided by 255, to the start of dst.
func (in Input) Floats(dst []float32) {
	dst = dst[:len(in.Pixels.Pix)]
	for i, level := range in.Pixels.Pix {
		dst[i] = float32(level) / 255
	}
}

// SideBySide joins the pixels of inputs of one size into one picture.
func SideBySide(inputs []Input) *image.Gray {
	size := inputs[0].Pixels.Rect.Size()
	joined := image.NewGray(image.Rect(0, 0, len(inputs)*size.X, size.Y))
	for i, input := range inputs {
		for y := range size.Y {
			copy(joined.Pix[joined.PixOffset(i*size.X, y):], input.Pixels.Pix[y*size.X:][:size.X])
		}
	}
	return joined
}

// displayBox maps a crop of the resized image back to the nearest pixels of the display image.
func displayBox(crop image.Rectangle, resized, display image.Point) image.Rectangle {
	back := func(p image.Point) image.Point {
		return image.Pt((2*p.X*display.X+resized.X)/(2*resized.X), (2*p.Y*display.Y+resized.Y)/(2*resized.Y))
	}
	box := image.Rectangle{Min: back(crop.Min), Max: back(crop.Max)}
	// The crop of an enlarged image may lie within one pixel.
	box.Max = image.Pt(max(box.Max.X, box.Min.X+1), max(box.Max.Y, box.Min.Y+1))
	return box
}
