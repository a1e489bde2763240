// Package imagemodule interprets the DICOM attributes that describe an image (PS3.3 C.7.6.3 and C.11).
package imagemodule

import (
	"image"
	"math"
	"slices"

	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/dataset"
	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
	"github.com/currimae/currimae/dicomio/tone"
)

// Tags lists the elements that Describe reads.
var Tags = []tag.Tag{
	tag.SamplesPerPixel, tag.PhotometricInterpretation, tag.PlanarConfiguration, tag.NumberOfFrames,
	tag.Rows, tag.Columns, tag.BitsAllocated, tag.BitsStored, tag.HighBit, tag.PixelRepresentation,
	tag.PixelPaddingValue, tag.PixelPaddingRangeLimit, tag.PresentationLUTShape,
	tag.RescaleIntercept, tag.RescaleSlope, tag.ModalityLUTSequence, tag.LUTDescriptor, tag.LUTData,
	tag.WindowCenter, tag.WindowWidth, tag.VOILUTFunction, tag.VOILUTSequence,
	tag.SharedFunctionalGroupsSequence, tag.PerFrameFunctionalGroupsSequence,
	tag.PixelValueTransformationSequence, tag.FrameVOILUTSequence,
	tag.RedPaletteColorLookupTableDescriptor, tag.RedPaletteColorLookupTableData,
	tag.GreenPaletteColorLookupTableDescriptor, tag.GreenPaletteColorLookupTableData,
	tag.BluePaletteColorLookupTableDescriptor, tag.BluePaletteColorLookupTableData,
}

// Image is what a data set says of its pixel data.
type Image struct {
	raster.Shape
	Frames        int
	BitsAllocated int
	Planar        bool
	Photometric   string

	// base is the part of the mapping that all frames share.
	base        tone.Mapping
	top, shared dataset.Set
	perFrame    []dataset.Set
}

var models = map[string]tone.Model{
	"MONOCHROME1": tone.Grey, "MONOCHROME2": tone.Grey, "PALETTE COLOR": tone.Palette,
	"RGB": tone.RGB, "YBR_FULL": tone.YBR, "YBR_FULL_422": tone.YBR,
	"YBR_RCT": tone.RGB, "YBR_ICT": tone.RGB, // once JPEG 2000 has undone the transform
}

// Describe reads the layout of the samples. It leaves the limits on their number to the caller.
func Describe(set dataset.Set) (*Image, error) {
	var malformed error
	const required = -1
	count := func(t tag.Tag, absent int) int {
		number, present := set.Number(t)
		if !present {
			number = float64(absent)
		}
		if number < 0 || number > math.MaxInt32 || number != math.Trunc(number) {
			malformed = invalid(t)
			return 0
		}
		return int(number)
	}
	img := &Image{
		Shape:         raster.Shape{Size: image.Pt(count(tag.Columns, required), count(tag.Rows, required)), Channels: count(tag.SamplesPerPixel, 1)},
		Frames:        max(count(tag.NumberOfFrames, 1), 1),
		BitsAllocated: count(tag.BitsAllocated, required),
		Planar:        count(tag.PlanarConfiguration, 0) == 1,
		Photometric:   set.Text(tag.PhotometricInterpretation),
		top:           set,
		shared:        set.First(tag.SharedFunctionalGroupsSequence),
		perFrame:      set.Items(tag.PerFrameFunctionalGroupsSequence),
	}
	m := &img.base
	m.Bits = count(tag.BitsStored, img.BitsAllocated)
	m.Shift = count(tag.HighBit, m.Bits-1) + 1 - m.Bits
	representation := count(tag.PixelRepresentation, 0)
	m.Signed = representation == 1
	model, known := models[img.Photometric]
	m.Model = model
	switch {
	case malformed != nil:
		return nil, malformed
	case img.Photometric == "":
		return nil, invalid(tag.PhotometricInterpretation)
	case !known:
		return nil, fault.New(fault.Unsupported, "the Photometric Interpretation is none of MONOCHROME1, MONOCHROME2, PALETTE COLOR, RGB, YBR_FULL, YBR_FULL_422, YBR_RCT and YBR_ICT")
	case !slices.Contains([]int{1, 8, 16, 32}, img.BitsAllocated):
		return nil, fault.New(fault.Unsupported, "samples of %d bits are not read", img.BitsAllocated)
	case m.Bits < 1 || m.Bits > img.BitsAllocated:
		return nil, invalid(tag.BitsStored)
	case m.Shift < 0 || m.Bits+m.Shift > img.BitsAllocated:
		return nil, invalid(tag.HighBit)
	case representation > 1:
		return nil, invalid(tag.PixelRepresentation)
	case (img.Channels != 1 && img.Channels != 3) || (img.Channels == 3) != (model == tone.RGB || model == tone.YBR):
		return nil, invalid(tag.SamplesPerPixel)
	case model != tone.Grey && (img.BitsAllocated == 1 || img.BitsAllocated == 32 || (m.Signed && model != tone.Palette)):
		return nil, fault.New(fault.Unsupported, "colour is read with unsigned samples of 8 or 16 bits")
	case len(img.perFrame) > 0 && len(img.perFrame) < img.Frames:
		return nil, invalid(tag.PerFrameFunctionalGroupsSequence)
	case model == tone.Palette:
		return img, img.readPalette()
	}
	m.Invert = img.Photometric == "MONOCHROME1" || set.Text(tag.PresentationLUTShape) == "INVERSE"
	img.readPadding()
	return img, nil
}

// invalid names an attribute, and never its value.
func invalid(t tag.Tag) error {
	return fault.New(fault.Corrupt, "%s %v is missing, malformed or at odds with the other attributes", tag.MustFind(t).Name, t)
}
