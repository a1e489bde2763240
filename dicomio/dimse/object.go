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

func writeImplicit(out *bytes.Buffer, elements []*dicom.Element) error {
	writer, err := dicom.NewWriter(out, dicom.SkipVRVerification())
	if err != nil {
		return err
	}
	writer.SetTransferSyntax(binary.LittleEndian, true)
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
	header, err := dicomwrite.FileHeader(o.SOPClass, o.SOPInstance, uid.ExplicitVRLittleEndian)
	if err != nil {
		return nil, errNoObject
	}
	file := bytes.NewBuffer(append(header, rest...))
	set, err := dicom.Parse(file, int64(file.Len()), nil, dicom.SkipProcessingPixelDataValue())
	for len(set.Elements) > 0 && set.Elements[0].Tag.Group == tag.MetadataGroup {
		set.Elements = set.Elements[1:]
	}
	if err != nil || writeImplicit(out, set.Elements) != nil {
		return nil, errNoObject
	}
	return out.Bytes(), nil
}
