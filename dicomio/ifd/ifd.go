// Package ifd reads the directories of tags that TIFF files and Exif blocks share (TIFF 6.0 section 2).
package ifd

import (
	"bytes"
	"encoding/binary"

	"github.com/currimae/currimae/dicomio/raster"
)

// The signatures of the two byte orders.
const (
	LittleEndian = "II*\x00"
	BigEndian    = "MM\x00*"
)

const (
	entryBytes     = 12
	tagOrientation = 274
)

// Directory is one image file directory.
type Directory struct {
	// Offset is its place in the file, and Order the file's byte order.
	Offset int
	Order  binary.ByteOrder
	// Next is the offset of the directory that follows, or 0.
	Next          int
	file, entries []byte
}

// First returns the first directory of file, and false if there is no whole one.
func First(file []byte) (Directory, bool) {
	header := Directory{file: file, Order: binary.LittleEndian}
	if bytes.HasPrefix(file, []byte(BigEndian)) {
		header.Order = binary.BigEndian
	} else if !bytes.HasPrefix(file, []byte(LittleEndian)) {
		return Directory{}, false
	}
	if len(file) < 8 {
		return Directory{}, false
	}
	return header.At(int(header.Order.Uint32(file[4:])))
}

// At returns the directory at an offset in the same file, and false if there is no whole one.
func (d Directory) At(offset int) (Directory, bool) {
	if offset+2 > len(d.file) {
		return Directory{}, false
	}
	end := offset + 2 + entryBytes*int(d.Order.Uint16(d.file[offset:]))
	if end+4 > len(d.file) {
		return Directory{}, false
	}
	d.Offset, d.entries, d.Next = offset, d.file[offset+2:end], int(d.Order.Uint32(d.file[end:]))
	return d, true
}

// Values is the list of whole numbers under a tag.
type Values struct {
	order binary.ByteOrder
	width int
	data  []byte
}

// Len is the number of values.
func (v Values) Len() int { return len(v.data) / v.width }

// At returns value i.
func (v Values) At(i int) int {
	switch v.width {
	case 1:
		return int(v.data[i])
	case 2:
		return int(v.order.Uint16(v.data[2*i:]))
	}
	return int(v.order.Uint32(v.data[4*i:]))
}

// Values returns the numbers under a tag: none if it is absent, of another type or outside the file.
func (d Directory) Values(tag uint16) Values {
	for entry := d.entries; len(entry) > 0; entry = entry[entryBytes:] {
		if d.Order.Uint16(entry) != tag {
			continue
		}
		width := map[uint16]int{1: 1, 3: 2, 4: 4}[d.Order.Uint16(entry[2:])]
		length, data := width*int(d.Order.Uint32(entry[4:])), entry[8:entryBytes]
		if length > len(data) {
			data = d.file[min(int(d.Order.Uint32(data)), len(d.file)):]
		}
		if width > 0 && length <= len(data) {
			return Values{d.Order, width, data[:length]}
		}
	}
	return Values{width: 1}
}

// Int returns the first number under a tag, or absent.
func (d Directory) Int(tag uint16, absent int) int {
	if values := d.Values(tag); values.Len() > 0 {
		return values.At(0)
	}
	return absent
}

// Orientation returns the way in which the directory's picture is turned for display.
func (d Directory) Orientation() raster.Orientation {
	return raster.Orientation(d.Int(tagOrientation, 1))
}

// ExifOrientation returns the orientation in an Exif block. As in a viewer, a damaged block means upright.
func ExifOrientation(exif []byte) raster.Orientation {
	directory, _ := First(exif)
	return directory.Orientation()
}

// Bytes is the room that the directory's entries take in the file.
func (d Directory) Bytes() int { return len(d.entries) }
