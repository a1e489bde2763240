package dicomio

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"
)

// These write DICOM byte by byte, as no library will write what the tests of damage need.

const undefinedLength = math.MaxUint32

// value is an element in explicit little endian, without its tag.
type value []byte

type elements map[tag.Tag]value

func short(vr string, content []byte) value {
	return append(binary.LittleEndian.AppendUint16([]byte(vr), uint16(len(content))), content...)
}

func long(vr string, length int, content ...[]byte) value {
	return append(binary.LittleEndian.AppendUint32([]byte(vr+"\x00\x00"), uint32(length)), slices.Concat(content...)...)
}

func text(vr, content string) value {
	return short(vr, []byte(content+strings.Repeat(" ", len(content)%2)))
}

func numbers(values ...uint16) value {
	content, _ := binary.Append(nil, binary.LittleEndian, values)
	return short("US", content)
}

func words(content []byte) value { return long("OW", len(content), content) }

func tagBytes(t tag.Tag) []byte {
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(nil, t.Group), t.Element)
}

// delimited is a sequence, or encapsulated pixel data, of undefined length.
func delimited(vr string, items ...[]byte) value {
	encoded := long(vr, undefinedLength)
	for _, item := range items {
		encoded = append(binary.LittleEndian.AppendUint32(append(encoded, tagBytes(tag.Item)...), uint32(len(item))), item...)
	}
	return append(append(encoded, tagBytes(tag.SequenceDelimitationItem)...), 0, 0, 0, 0)
}

func (e elements) bytes() (encoded []byte) {
	for _, t := range slices.SortedFunc(maps.Keys(e), tag.Tag.Compare) {
		if e[t] != nil {
			encoded = append(append(encoded, tagBytes(t)...), e[t]...)
		}
	}
	return encoded
}

// with returns a copy with some elements replaced. A nil value removes one.
func (e elements) with(changes elements) elements {
	changed := maps.Clone(e)
	maps.Copy(changed, changes)
	return changed
}

func (e elements) file(syntax string) []byte {
	body := e.bytes()
	if syntax == uid.DeflatedExplicitVRLittleEndian {
		var packed bytes.Buffer
		writer, _ := flate.NewWriter(&packed, flate.BestSpeed)
		_, _ = writer.Write(body)
		writer.Close()
		body = packed.Bytes()
	}
	return slices.Concat(make([]byte, 128), []byte("DICM"), elements{tag.TransferSyntaxUID: text("UI", syntax)}.bytes(), body)
}

// sound describes a frame of the size and depth of the generated files.
var sound = elements{
	tag.PatientName:               text("PN", "Secret^Name"),
	tag.PhotometricInterpretation: text("CS", "MONOCHROME2"),
	tag.Rows:                      numbers(21),
	tag.Columns:                   numbers(27),
	tag.BitsAllocated:             numbers(16),
	tag.BitsStored:                numbers(12),
	tag.PixelData:                 words(bytes.Repeat([]byte{1, 2, 3, 4, 5, 6}, 21*9)),
}

func uncompressed(changes elements) []byte {
	return sound.with(changes).file(uid.ExplicitVRLittleEndian)
}

func encapsulated(syntax string, changes elements, fragments ...[]byte) []byte {
	pixels := elements{tag.PixelData: delimited("OB", append([][]byte{nil}, fragments...)...)}
	return sound.with(changes).with(pixels).file(syntax)
}

// patched returns a copy of data, overwritten at an offset from the first place that holds mark.
func patched(data []byte, mark string, offset int, content ...byte) []byte {
	at := bytes.Index(data, []byte(mark))
	if at < 0 {
		panic("the test file lacks the mark " + strconv.Quote(mark))
	}
	data = bytes.Clone(data)
	copy(data[at+offset:], content)
	return data
}
