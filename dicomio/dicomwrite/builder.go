// Package dicomwrite encodes DICOM files in explicit little endian.
package dicomwrite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"
)

const (
	// ImplementationClassUID names this program to other DICOM software.
	ImplementationClassUID = "2.25.93172804561820374659102837465019283746"
	// UTF8 is the Specific Character Set of Go's strings.
	UTF8 = "ISO_IR 192"
)

// Builder collects the elements of a data set, in any order and under their standard VRs.
// The zero value is empty. File reports any element that could not be written.
type Builder struct {
	data []byte
	// open locates the elements of the data set and of the items that are being written.
	open []span
	err  error
}

type span struct {
	tag        tag.Tag
	start, end int
}

// Text adds a text element. Backslashes separate its values.
func (b *Builder) Text(t tag.Tag, value string) {
	vr := b.vr(t)
	b.element(t, vr, func() {
		b.data = append(b.data, value...)
		if len(value)%2 == 1 && vr == "UI" {
			b.data = append(b.data, 0)
		} else if len(value)%2 == 1 {
			b.data = append(b.data, ' ')
		}
	})
}

// Sequence adds a sequence with the items that its argument adds by calling Item.
func (b *Builder) Sequence(t tag.Tag, items func()) { b.element(t, "SQ", items) }

// Item adds an item with the elements that its argument adds.
func (b *Builder) Item(elements func()) {
	b.data = append(b.data, "\xfe\xff\x00\xe0\x00\x00\x00\x00"...)
	start, outer := len(b.data), len(b.open)
	elements()
	b.closeSet(outer)
	binary.LittleEndian.PutUint32(b.data[start-4:], uint32(len(b.data)-start))
}

// Nested adds a sequence of one item.
func (b *Builder) Nested(t tag.Tag, elements func()) { b.Sequence(t, func() { b.Item(elements) }) }

// PixelFormat describes frames of unsigned, interleaved samples.
func (b *Builder) PixelFormat(size image.Point, samples, bits int) {
	add := func(t tag.Tag, value int) {
		b.element(t, "US", func() { b.data = binary.LittleEndian.AppendUint16(b.data, uint16(value)) })
	}
	add(tag.SamplesPerPixel, samples)
	if samples > 1 {
		add(tag.PlanarConfiguration, 0)
	}
	add(tag.Rows, size.Y)
	add(tag.Columns, size.X)
	add(tag.BitsAllocated, (bits+7)/8*8)
	add(tag.BitsStored, bits)
	add(tag.HighBit, bits-1)
	add(tag.PixelRepresentation, 0)
}

// File ends the data set with its pixel data, if there is any, and returns it as a Part 10 file.
func (b *Builder) File(class, instance string, pixels []byte) ([]byte, error) {
	b.closeSet(0)
	if len(pixels) > 0 {
		b.data = binary.LittleEndian.AppendUint32(append(b.data, "\xe0\x7f\x10\x00OW\x00\x00"...), uint32(len(pixels)+len(pixels)%2))
	}
	header, err := FileHeader(class, instance, uid.ExplicitVRLittleEndian)
	if err := errors.Join(b.err, err); err != nil {
		return nil, err
	}
	return bytes.Join([][]byte{header, b.data, pixels, make([]byte, len(pixels)%2)}, nil), nil
}

// FileHeader encodes the preamble and the meta information (PS3.10 7.1) for a data set in any transfer syntax.
func FileHeader(class, instance, syntax string) ([]byte, error) {
	var meta Builder
	meta.element(tag.FileMetaInformationVersion, "OB", func() { meta.data = append(meta.data, 0, 1) })
	meta.Text(tag.MediaStorageSOPClassUID, class)
	meta.Text(tag.MediaStorageSOPInstanceUID, instance)
	meta.Text(tag.TransferSyntaxUID, syntax)
	meta.Text(tag.ImplementationClassUID, ImplementationClassUID)
	start := append(make([]byte, 128), "DICM\x02\x00\x00\x00UL\x04\x00"...)
	return append(binary.LittleEndian.AppendUint32(start, uint32(len(meta.data))), meta.data...), meta.err
}

func (b *Builder) vr(t tag.Tag) string {
	info, err := tag.Find(t)
	if err != nil {
		b.err = err
		return "UN"
	}
	return info.VRs[0]
}

// element writes a header, lets value append the value, and fills in the length (PS3.5 7.1.2).
func (b *Builder) element(t tag.Tag, vr string, value func()) {
	order, start := binary.LittleEndian, len(b.data)
	b.data = append(append(order.AppendUint16(order.AppendUint16(b.data, t.Group), t.Element), vr...), 0, 0)
	long := vr == "SQ" || vr == "UT" || vr == "UC" || vr == "UR" || vr == "UN" || vr[0] == 'O'
	if long {
		b.data = append(b.data, 0, 0, 0, 0)
	}
	at := len(b.data)
	value()
	switch length := len(b.data) - at; {
	case long:
		order.PutUint32(b.data[at-4:], uint32(length))
	case length > math.MaxUint16:
		b.err = fmt.Errorf("the value of %v is too long", t)
	default:
		order.PutUint16(b.data[at-2:], uint16(length))
	}
	b.open = append(b.open, span{t, start, len(b.data)})
}

// closeSet puts the open elements from first on in the order of their tags.
func (b *Builder) closeSet(first int) {
	byTag := func(x, y span) int { return x.tag.Compare(y.tag) }
	if spans := b.open[first:]; !slices.IsSortedFunc(spans, byTag) {
		start := spans[0].start
		unsorted := slices.Clone(b.data[start:])
		slices.SortFunc(spans, byTag)
		b.data = b.data[:start]
		for _, s := range spans {
			b.data = append(b.data, unsorted[s.start-start:s.end-start]...)
		}
	}
	b.open = b.open[:first]
}
