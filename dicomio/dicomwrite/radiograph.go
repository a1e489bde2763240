// Package dicomwrite encodes pictures as DICOM files, for demonstrations and tests.
package dicomwrite

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"math"
	"math/big"
	"strconv"

	"github.com/suyashkumar/dicom"
	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"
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

// Radiograph encodes pictures of one size as an uncompressed 12-bit chest radiograph whose
// frames display as exactly those pictures. A real radiograph has one; more make a test volume.
func Radiograph(polarity Polarity, frames ...*image.Gray) ([]byte, error) {
	pixels, err := storedValues(polarity, frames)
	if err != nil {
		return nil, err
	}
	size := frames[0].Rect.Size()
	digest := sha256.Sum256(pixels)
	// PS3.5 B.2: the root 2.25 takes any 128-bit number.
	newUID := func(level byte) []string {
		return []string{"2.25." + new(big.Int).SetBytes(append(digest[:15:15], level)).String()}
	}
	var set dicom.Dataset
	add := func(t tag.Tag, value any) {
		element, elementErr := dicom.NewElement(t, value)
		set.Elements, err = append(set.Elements, element), errors.Join(err, elementErr)
	}
	addEmpty := func(tags ...tag.Tag) {
		for _, t := range tags {
			add(t, []string{""})
		}
	}
	add(tag.FileMetaInformationVersion, []byte{0, 1})
	add(tag.MediaStorageSOPClassUID, []string{computedRadiography})
	add(tag.MediaStorageSOPInstanceUID, newUID(0))
	add(tag.TransferSyntaxUID, []string{uid.ExplicitVRLittleEndian})
	add(tag.ImplementationClassUID, []string{"2.25.93172804561820374659102837465019283746"})
	add(tag.SOPClassUID, []string{computedRadiography})
	add(tag.SOPInstanceUID, newUID(0))
	addEmpty(tag.StudyDate, tag.StudyTime, tag.AccessionNumber)
	add(tag.Modality, []string{"CR"})
	addEmpty(tag.Manufacturer, tag.ReferringPhysicianName)
	add(tag.PatientName, []string{"Phantom^Chest"})
	add(tag.PatientID, []string{"PHANTOM"})
	addEmpty(tag.PatientBirthDate, tag.PatientSex)
	add(tag.BodyPartExamined, []string{"CHEST"})
	add(tag.ViewPosition, []string{"PA"})
	add(tag.StudyInstanceUID, newUID(1))
	add(tag.SeriesInstanceUID, newUID(2))
	addEmpty(tag.StudyID, tag.SeriesNumber, tag.InstanceNumber, tag.PatientOrientation)
	add(tag.SamplesPerPixel, []int{1})
	add(tag.PhotometricInterpretation, []string{string(polarity)})
	if len(frames) > 1 {
		add(tag.NumberOfFrames, []string{strconv.Itoa(len(frames))})
	}
	add(tag.Rows, []int{size.Y})
	add(tag.Columns, []int{size.X})
	add(tag.BitsAllocated, []int{16})
	add(tag.BitsStored, []int{bitsStored})
	add(tag.HighBit, []int{bitsStored - 1})
	add(tag.PixelRepresentation, []int{0})
	add(tag.WindowCenter, []string{strconv.Itoa((maxStored + 1) / 2)})
	add(tag.WindowWidth, []string{strconv.Itoa(maxStored + 1)})
	add(tag.PixelData, dicom.PixelDataInfo{IntentionallyUnprocessed: true, UnprocessedValueData: pixels})
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = dicom.Write(&file, set)
	return file.Bytes(), err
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
