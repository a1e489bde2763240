package imagemodule

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/dataset"
	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/tone"
)

// Mapping returns the way in which a frame is displayed.
func (img *Image) Mapping(frame int) (tone.Mapping, error) {
	m := img.base
	if m.Model != tone.Grey {
		return m, nil
	}
	if err := readModality(&m, img.scope(frame, tag.PixelValueTransformationSequence, tag.ModalityLUTSequence, tag.RescaleSlope, tag.RescaleIntercept)); err != nil {
		return m, err
	}
	err := readVOI(&m, img.scope(frame, tag.FrameVOILUTSequence, tag.VOILUTSequence, tag.WindowCenter, tag.WindowWidth))
	return m, err
}

// DistinctMappings is the number of leading frames among which every mapping occurs.
func (img *Image) DistinctMappings() int { return max(1, min(len(img.perFrame), img.Frames)) }

// scope returns the first of the frame's group, the shared group and the top level that holds
// the table or one of the numbers (PS3.3 C.7.6.16).
func (img *Image) scope(frame int, macro, table tag.Tag, numbers ...tag.Tag) dataset.Set {
	groups := []dataset.Set{img.shared}
	if len(img.perFrame) > 0 {
		groups = []dataset.Set{img.perFrame[frame], img.shared}
	}
	for _, group := range groups {
		set := group.First(macro)
		holds := func(t tag.Tag) bool { _, present := set.Number(t); return present }
		if set.First(table).Bytes(tag.LUTData) != nil || slices.ContainsFunc(numbers, holds) {
			return set
		}
	}
	return img.top
}

func readModality(m *tone.Mapping, set dataset.Set) (err error) {
	if m.Modality, err = readLUT(set.First(tag.ModalityLUTSequence), tag.LUTDescriptor, tag.LUTData, m.Signed); m.Modality != nil || err != nil {
		return err
	}
	slope, present := set.Number(tag.RescaleSlope)
	if !present {
		slope = 1
	}
	m.Slope = slope
	m.Intercept, _ = set.Number(tag.RescaleIntercept)
	switch {
	case m.Slope == 0 || !isSane(m.Slope):
		return invalid(tag.RescaleSlope)
	case !isSane(m.Intercept):
		return invalid(tag.RescaleIntercept)
	}
	return nil
}

// isSane excludes NaN, and numbers so large that the pipeline would overflow.
func isSane(number float64) bool { return math.Abs(number) < 1e20 }

func readVOI(m *tone.Mapping, set dataset.Set) (err error) {
	// PS3.3 C.11.2.1.1: the table's first input has a sign if the modality values can have one.
	low, high := m.StoredRange()
	signed := m.Modality == nil && min(m.Rescaled(float64(low)), m.Rescaled(float64(high))) < 0
	if m.VOI, err = readLUT(set.First(tag.VOILUTSequence), tag.LUTDescriptor, tag.LUTData, signed); err != nil {
		return err
	}
	if m.VOI != nil {
		if int(slices.Max(m.VOI.Entries)) >= 1<<m.VOI.Bits {
			return invalid(tag.LUTData)
		}
		return nil
	}
	centre, hasCentre := set.Number(tag.WindowCenter)
	width, _ := set.Number(tag.WindowWidth)
	window := &tone.Window{Function: cmp.Or(tone.Function(set.Text(tag.VOILUTFunction)), tone.Linear), Centre: centre, Width: width}
	switch {
	case !hasCentre || !window.Valid():
		return nil
	case !isSane(centre):
		return invalid(tag.WindowCenter)
	case window.Function != tone.Linear && window.Function != tone.LinearExact && window.Function != tone.Sigmoid:
		return fault.New(fault.Unsupported, "the VOI LUT Function is none of LINEAR, LINEAR_EXACT and SIGMOID")
	}
	m.Window = window
	return nil
}

// readLUT follows PS3.3 C.11.1.1.1. It returns nil for a table without data.
func readLUT(set dataset.Set, descriptorTag, dataTag tag.Tag, signed bool) (*tone.LUT, error) {
	descriptor, data := set.Ints(descriptorTag), set.Bytes(dataTag)
	if len(data) == 0 {
		return nil, nil
	}
	if len(descriptor) != 3 || descriptor[2] < 1 || descriptor[2] > 16 {
		return nil, invalid(descriptorTag)
	}
	count := cmp.Or(int(uint16(descriptor[0])), 1<<16)
	lut := &tone.LUT{First: withSign(descriptor[1], signed), Bits: descriptor[2], Entries: make([]uint16, count)}
	switch {
	case len(data) == 2*count:
		for i := range lut.Entries {
			lut.Entries[i] = binary.LittleEndian.Uint16(data[2*i:])
		}
	case lut.Bits <= 8 && len(data) == count+count%2:
		for i := range lut.Entries {
			lut.Entries[i] = uint16(data[i])
		}
	default:
		return nil, invalid(dataTag)
	}
	return lut, nil
}

// withSign reads a value whose VR is "US or SS", which implicit files do not state and others get wrong.
func withSign(value int, signed bool) int {
	if signed {
		return int(int16(value))
	}
	return value
}

// readPadding follows PS3.3 C.7.5.1.1.2.
func (img *Image) readPadding() {
	value := img.top.Ints(tag.PixelPaddingValue)
	if len(value) == 0 {
		return
	}
	limit := slices.Concat(img.top.Ints(tag.PixelPaddingRangeLimit), value)
	for _, end := range []int{value[0], limit[0]} {
		img.base.Padding = append(img.base.Padding, withSign(int(uint16(end)), img.base.Signed))
	}
	slices.Sort(img.base.Padding)
}

func (img *Image) readPalette() error {
	var greatest uint16
	for _, tags := range [][2]tag.Tag{
		{tag.RedPaletteColorLookupTableDescriptor, tag.RedPaletteColorLookupTableData},
		{tag.GreenPaletteColorLookupTableDescriptor, tag.GreenPaletteColorLookupTableData},
		{tag.BluePaletteColorLookupTableDescriptor, tag.BluePaletteColorLookupTableData},
	} {
		lut, err := readLUT(img.top, tags[0], tags[1], img.base.Signed)
		if err != nil {
			return err
		}
		if lut == nil {
			return fault.New(fault.Unsupported, "the palette is missing or segmented")
		}
		img.base.Colours, greatest = append(img.base.Colours, *lut), max(greatest, slices.Max(lut.Entries))
	}
	// Devices confuse the two depths of a palette in both directions, so its entries decide.
	for i := range img.base.Colours {
		if img.base.Colours[i].Bits = 16; greatest <= math.MaxUint8 {
			img.base.Colours[i].Bits = 8
		}
	}
	return nil
}
