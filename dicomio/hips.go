package dicomio

import (
	"context"
	"errors"
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/frame"
	"github.com/currimae/currimae/dicomio/hipcrop"
	"github.com/currimae/currimae/dicomio/landmarks"
)

// maxUnsquare is the share by which the two values of a spacing may differ.
const maxUnsquare = 0.01

// ErrNoLandmarks is the fault of an image that comes alone to a model that needs landmarks.
var ErrNoLandmarks = fault.New(NoLandmarks, "the model needs the image's BoneFinder landmarks, and no .pts file came with it")

// ReadFile opens the file at path, with its landmarks if the preprocessing needs them.
func (p Preprocess) ReadFile(path string) (*File, error) {
	file, err := ReadFile(path)
	if err != nil || !p.NeedsLandmarks() {
		return file, err
	}
	pts, err := landmarks.ReadFor(path)
	if err != nil {
		return nil, err
	}
	return file.WithLandmarks(pts)
}

// WithLandmarks returns the file with the points of a .pts file, for Hips.
func (f *File) WithLandmarks(pts []byte) (*File, error) {
	pelvis, err := landmarks.Parse(pts)
	if err != nil {
		return nil, err
	}
	placed := *f
	placed.pelvis = pelvis
	// The part that holds the hips, and the two buffers that it passes through.
	placed.memory += 3 * int64(f.size.X*f.size.Y)
	return &placed, nil
}

// Hips is InputAndPicture for a model that needs landmarks. It decodes once, and gives an input for each of
// landmarks.Sides.
func (f *File) Hips(ctx context.Context, p Preprocess, longest int) ([]Input, error) {
	plans, err := f.planHips(p)
	if err != nil {
		return nil, err
	}
	part := plans[0].Reads.Union(plans[1].Reads)
	rendered, err := f.render(ctx, 0, frame.View{Size: f.size, Crop: part, Whole: true, Picture: longest})
	if err != nil {
		return nil, err
	}
	display := &image.Gray{Pix: rendered.Grey.Pix, Stride: rendered.Grey.Stride, Rect: part}
	inputs := make([]Input, len(plans))
	for i, plan := range plans {
		inputs[i] = Input{Pixels: plan.Cut(display), Box: plan.Box, Picture: rendered.Picture, Hip: landmarks.Sides[i], Landmarks: &plan.Landmarks}
	}
	return inputs, nil
}

func (f *File) planHips(p Preprocess) (plans [len(landmarks.Sides)]hipcrop.Plan, err error) {
	switch err := p.validateGeometry(); {
	case err != nil:
		return plans, err
	case !p.NeedsLandmarks():
		return plans, errors.New("the model sees whole images, not hips")
	case f.pelvis == nil:
		return plans, ErrNoLandmarks
	case f.frames != 1:
		return plans, fault.New(Unsupported, "landmarks are of one image, and the file has %d frames", f.frames)
	}
	spacing, err := f.pixelSpacing()
	if err != nil {
		return plans, err
	}
	return p.Landmarks.Plan(f.pelvis, f.size, spacing, p.Size)
}

// pixelSpacing is the width of a pixel in millimetres.
func (f *File) pixelSpacing() (float64, error) {
	if !f.IsDICOM() {
		return 0, fault.New(NoPixelSpacing, "landmarks are in millimetres, so the image must be a DICOM with a pixel spacing")
	}
	tags, err := f.Tags(tag.PixelSpacing, tag.ImagerPixelSpacing)
	if err != nil {
		return 0, err
	}
	name, texts := "Pixel Spacing (0028,0030)", tags.Texts(tag.PixelSpacing)
	if len(texts) == 0 {
		name, texts = "Imager Pixel Spacing (0018,1164)", tags.Texts(tag.ImagerPixelSpacing)
	}
	if len(texts) == 0 {
		return 0, fault.New(NoPixelSpacing, "the image has neither Pixel Spacing (0028,0030) nor Imager Pixel Spacing (0018,1164), which place its landmarks")
	}
	var values [2]float64
	for i, text := range []string{texts[0], texts[len(texts)-1]} {
		if values[i], err = strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err != nil || len(texts) > 2 {
			return 0, fault.New(BadPixelSpacing, "the %s is not two numbers", name)
		}
	}
	switch down, across := values[0], values[1]; {
	case !(down >= hipcrop.MinSpacing && down < hipcrop.MaxSpacing):
		return 0, fault.New(BadPixelSpacing, "the %s is %v mm, and a radiograph's is from %v to below %v", name, down, hipcrop.MinSpacing, hipcrop.MaxSpacing)
	case !(math.Abs(across-down) <= maxUnsquare*down):
		return 0, fault.New(BadPixelSpacing, "the %s is %v by %v mm, and the crop needs square pixels", name, down, across)
	}
	return values[0], nil
}
