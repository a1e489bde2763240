package dimse

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/suyashkumar/dicom"
	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/currimae/currimae/dicomio/dataset"
	"github.com/currimae/currimae/dicomio/dicomwrite"
)

// metaStart is where the elements that the group length counts begin: after the preamble, "DICM" and that length.
const metaStart = 128 + 4 + 12

var errNoObject = fmt.Errorf("%w: it is no well-formed Part 10 file", ErrRefused)

// Object is a Part 10 file, split after its meta information.
type Object struct {
	SOPClass, SOPInstance, Syntax string
	dataSet                       []byte
}

// ReadObject reads the meta information of a file that this program wrote. Its error wraps ErrRefused.
func ReadObject(file []byte) (Object, error) {
	// The library trusts the lengths that it reads.
	if _, err := dataset.Open(file); err != nil || !dataset.HasPreamble(file) || len(file) < metaStart {
		return Object{}, errNoObject
	}
	end := metaStart + int64(binary.LittleEndian.Uint32(file[metaStart-4:]))
	if end > int64(len(file)) {
		return Object{}, errNoObject
	}
	parser, err := dicom.NewParser(bytes.NewReader(file), int64(len(file)), nil)
	if err != nil {
		return Object{}, errNoObject
	}
	meta := parser.GetMetadata()
	text := func(t tag.Tag) string {
		if element, err := meta.FindElementByTag(t); err == nil {
			if values, _ := element.Value.GetValue().([]string); len(values) > 0 {
				return values[0]
			}
		}
		return ""
	}
	object := Object{text(tag.MediaStorageSOPClassUID), text(tag.MediaStorageSOPInstanceUID), text(tag.TransferSyntaxUID), file[end:]}
	if object.SOPClass == "" || object.SOPInstance == "" {
		return Object{}, errNoObject
	}
	return object, nil
}

// header encodes the preamble and the meta information (PS3.10 7.1).
func (o Object) header() (*bytes.Buffer, error) {
	var meta dicom.Dataset
	var err error
	add := func(t tag.Tag, value any) {
		element, elementErr := dicom.NewElement(t, value)
		meta.Elements, err = append(meta.Elements, element), errors.Join(err, elementErr)
	}
	add(tag.FileMetaInformationVersion, []byte{0, 1})
	add(tag.MediaStorageSOPClassUID, []string{o.SOPClass})
	add(tag.MediaStorageSOPInstanceUID, []string{o.SOPInstance})
	add(tag.TransferSyntaxUID, []string{o.Syntax})
	add(tag.ImplementationClassUID, []string{dicomwrite.ImplementationClassUID})
	if err != nil {
		return nil, err
	}
	// dicom.Write would refuse the syntaxes that it cannot encode a data set in.
	var elements bytes.Buffer
	if err := writeElements(&elements, false, meta.Elements); err != nil {
		return nil, err
	}
	start := append(make([]byte, 128), "DICM\x02\x00\x00\x00UL\x04\x00"...)
	return bytes.NewBuffer(append(binary.LittleEndian.AppendUint32(start, uint32(elements.Len())), elements.Bytes()...)), nil
}

func writeElements(out *bytes.Buffer, implicit bool, elements []*dicom.Element) error {
	writer, err := dicom.NewWriter(out, dicom.SkipVRVerification())
	if err != nil {
		return err
	}
	writer.SetTransferSyntax(binary.LittleEndian, implicit)
	for _, element := range elements {
		if element.Tag == tag.SpecificCharacterSet {
			return errors.New("the text was converted to UTF-8")
		}
		if err := writer.WriteElement(element); err != nil {
			return err
		}
	}
	return nil
}

// implicit re-encodes an explicit little endian data set.
func (o Object) implicit() ([]byte, error) {
	out, rest := new(bytes.Buffer), o.dataSet
	// The library would convert text to UTF-8 and not back. Kept from seeing the character set, it copies the bytes.
	if bytes.HasPrefix(rest, []byte("\x08\x00\x05\x00CS")) && len(rest) >= 8 {
		end := min(8+int(binary.LittleEndian.Uint16(rest[6:])), len(rest))
		out.Write(appendImplicit(nil, tag.SpecificCharacterSet.Group, tag.SpecificCharacterSet.Element, rest[8:end]))
		rest = rest[end:]
	}
	file, err := Object{SOPClass: o.SOPClass, SOPInstance: o.SOPInstance, Syntax: uid.ExplicitVRLittleEndian}.header()
	if err != nil {
		return nil, errNoObject
	}
	file.Write(rest)
	set, err := dicom.Parse(file, int64(file.Len()), nil, dicom.SkipProcessingPixelDataValue())
	for len(set.Elements) > 0 && set.Elements[0].Tag.Group == tag.MetadataGroup {
		set.Elements = set.Elements[1:]
	}
	if err != nil || writeElements(out, true, set.Elements) != nil {
		return nil, errNoObject
	}
	return out.Bytes(), nil
}
