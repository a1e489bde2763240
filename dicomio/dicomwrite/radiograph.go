package dicomwrite

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"maps"
	"math"
	"strconv"

	"github.com/suyashkumar/dicom/pkg/tag"
)

// Polarity says which end of the stored values is white.
type Polarity string

// The two grey Photometric Interpretations.
const (
	Monochrome1 Polarity = "MONOCHROME1"
	Monochrome2 Polarity = "MONOCHROME2"
)

const (
	computedRadiography = "1.2.840.10008.5.1.4.1.1.1"
	bitsStored          = 12
	maxStored           = 1<<bitsStored - 1
)

// Header describes a radiograph. What it leaves empty is that of a phantom's chest, with UIDs named after the content.
type Header struct {
	PatientName, PatientID           string
	StudyUID, SeriesUID, InstanceUID string
	SOPClass, Modality               string
	// Age is written as DICOM does, such as "004Y".
	BodyPart, View, Age string
	// Other sets any text element to exactly these bytes, and Without leaves elements out.
	Other   map[tag.Tag]string
	Without []tag.Tag
}

// Radiograph encodes pictures under the zero Header.
func Radiograph(polarity Polarity, frames ...*image.Gray) ([]byte, error) {
	return Header{}.Radiograph(polarity, frames...)
}

// Radiograph encodes pictures of one size as an uncompressed 12-bit radiograph whose frames
// display as exactly those pictures. A real radiograph has one; more make a test volume.
func (h Header) Radiograph(polarity Polarity, frames ...*image.Gray) ([]byte, error) {
	pixels, err := storedValues(polarity, frames)
	if err != nil {
		return nil, err
	}
	content := UID(fmt.Sprint(h), string(pixels))
	texts := map[tag.Tag]string{
		tag.SpecificCharacterSet:      UTF8,
		tag.SOPClassUID:               cmp.Or(h.SOPClass, computedRadiography),
		tag.SOPInstanceUID:            cmp.Or(h.InstanceUID, content),
		tag.StudyInstanceUID:          cmp.Or(h.StudyUID, UID("study", content)),
		tag.SeriesInstanceUID:         cmp.Or(h.SeriesUID, UID("series", content)),
		tag.Modality:                  cmp.Or(h.Modality, "CR"),
		tag.PatientName:               cmp.Or(h.PatientName, "Phantom^Chest"),
		tag.PatientID:                 cmp.Or(h.PatientID, "PHANTOM"),
		tag.BodyPartExamined:          cmp.Or(h.BodyPart, "CHEST"),
		tag.ViewPosition:              cmp.Or(h.View, "PA"),
		tag.PhotometricInterpretation: string(polarity),
		tag.WindowCenter:              strconv.Itoa((maxStored + 1) / 2),
		tag.WindowWidth:               strconv.Itoa(maxStored + 1),

		tag.StudyDate: "", tag.StudyTime: "", tag.StudyID: "", tag.AccessionNumber: "", tag.ReferringPhysicianName: "",
		tag.PatientBirthDate: "", tag.PatientSex: "", tag.PatientOrientation: "",
		tag.Manufacturer: "", tag.SeriesNumber: "", tag.InstanceNumber: "",
	}
	if h.Age != "" {
		texts[tag.PatientAge] = h.Age
	}
	if len(frames) > 1 {
		texts[tag.NumberOfFrames] = strconv.Itoa(len(frames))
	}
	maps.Copy(texts, h.Other)
	class, instance := texts[tag.SOPClassUID], texts[tag.SOPInstanceUID]
	for _, t := range h.Without {
		delete(texts, t)
	}
	var b Builder
	for t, text := range texts {
		b.Text(t, text)
	}
	b.PixelFormat(frames[0].Rect.Size(), 1, bitsStored)
	return b.File(class, instance, pixels)
}

func storedValues(polarity Polarity, frames []*image.Gray) ([]byte, error) {
	if len(frames) == 0 || (polarity != Monochrome1 && polarity != Monochrome2) {
		return nil, errors.New("a radiograph needs a picture, and the polarity MONOCHROME1 or MONOCHROME2")
	}
	size := frames[0].Rect.Size()
	if min(size.X, size.Y) < 1 || max(size.X, size.Y) > math.MaxUint16 {
		return nil, fmt.Errorf("DICOM cannot hold a picture of size %v", size)
	}
	pixels := make([]byte, 0, 2*size.X*size.Y*len(frames))
	for _, frame := range frames {
		if frame.Rect.Size() != size {
			return nil, fmt.Errorf("frames differ in size: %v and %v", size, frame.Rect.Size())
		}
		for y := range size.Y {
			for _, level := range frame.Pix[y*frame.Stride:][:size.X] {
				stored := uint16((int(level)*maxStored + 127) / 255)
				if polarity == Monochrome1 {
					stored = maxStored - stored
				}
				pixels = binary.LittleEndian.AppendUint16(pixels, stored)
			}
		}
	}
	return pixels, nil
}
