// Package dataset reads the data set of a DICOM file (PS3.5 section 7, PS3.10 section 7).
//
// One bounded pass checks every length, locates the pixel data, and keeps the wanted elements.
// Their values are decoded when they are asked for.
package dataset

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/currimae/currimae/dicomio/fault"
)

const (
	preambleBytes = 128
	prefix        = "DICM"
	metaGroup     = 0x0002
)

// File is a DICOM file of which only the meta information has been read.
type File struct {
	// Syntax is the UID of the transfer syntax, inferred if the file does not give it.
	Syntax string
	body   []byte
}

// Object is a data set's wanted elements, and its pixel data.
type Object struct {
	Set
	// Pixels is nil if the top level has no Pixel Data.
	Pixels *Pixels
}

// Pixels is the value of Pixel Data: either Fragments, or Length bytes.
type Pixels struct {
	Encapsulated bool
	Fragments    [][]byte
	Length       int
	// Load returns the Length bytes. For a deflated file the first call inflates them.
	Load     func() ([]byte, error)
	Deflated bool
	// BigEndian is the order of the bytes, and Words says that the VR is OW.
	BigEndian, Words bool
}

// HasPreamble reports whether data is marked as DICOM in the standard way.
func HasPreamble(data []byte) bool {
	return len(data) > preambleBytes && bytes.HasPrefix(data[preambleBytes:], []byte(prefix))
}

// IsBare reports whether data starts with what could be the first element of an image, with no preamble.
func IsBare(data []byte) bool {
	if bytes.HasPrefix(data, []byte(prefix)) {
		return true
	}
	first, rest, ok := sniff(data).header(data)
	_, unknown := tag.Find(first.tag)
	return ok && unknown == nil && first.length <= len(rest) &&
		slices.Contains([]uint16{metaGroup, 0x0008, 0x0010, 0x0018, 0x0020, 0x0028}, first.tag.Group)
}

// Open reads the file meta information, if data has any.
func Open(data []byte) (*File, error) {
	if HasPreamble(data) {
		data = data[preambleBytes:]
	}
	f := &File{body: bytes.TrimPrefix(data, []byte(prefix))}
	for count := 0; len(f.body) >= 2 && binary.LittleEndian.Uint16(f.body) == metaGroup; count++ {
		meta := sniff(f.body)
		meta.order = binary.LittleEndian
		element, rest, ok := meta.header(f.body)
		if !ok || element.length > len(rest) {
			return nil, errCut
		}
		if count > maxElements {
			return nil, errTooMany
		}
		if f.body = rest[element.length:]; element.tag == tag.TransferSyntaxUID {
			f.Syntax = strings.Trim(string(rest[:min(element.length, 64)]), " \x00")
			if strings.Trim(f.Syntax, "0123456789.") != "" {
				return nil, fault.New(fault.Corrupt, "the transfer syntax is no UID")
			}
		}
	}
	if len(f.body) == 0 {
		return nil, errCut
	}
	if f.Syntax == "" {
		if f.Syntax = uid.ExplicitVRLittleEndian; sniff(f.body).order == binary.BigEndian {
			f.Syntax = uid.ExplicitVRBigEndian
		}
	}
	return f, nil
}

// Read checks the whole data set. It keeps the elements with a wanted tag that are at the
// top level, or inside sequences that are themselves kept.
func (f *File) Read(wanted []tag.Tag) (*Object, error) {
	object, err := f.ReadUntilFault(wanted)
	if err != nil {
		return nil, err
	}
	return object, nil
}

// ReadUntilFault is Read, but with an error it returns the elements that came before the fault.
func (f *File) ReadUntilFault(wanted []tag.Tag) (*Object, error) {
	w := &walker{wanted: wanted}
	var err error
	if f.Syntax == uid.DeflatedExplicitVRLittleEndian {
		err = w.walkDeflated(f.body)
	} else {
		// Files often name one kind of VR and use the other. The byte order is taken on trust.
		actual := sniff(f.body)
		if actual.order = binary.LittleEndian; f.Syntax == uid.ExplicitVRBigEndian {
			actual.order = binary.BigEndian
		}
		err = w.walk(f.body, actual)
	}
	return &Object{Set: newSet(w.kept, nil), Pixels: w.pixels}, err
}
