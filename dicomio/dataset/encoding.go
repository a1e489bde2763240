package dataset

import (
	"encoding/binary"
	"math"

	"github.com/suyashkumar/dicom/pkg/tag"
)

const (
	undefinedLength = math.MaxUint32
	delimiterGroup  = 0xfffe
	headerBytes     = 8
)

// encoding is the way in which the elements of a data set are written.
type encoding struct {
	order    binary.ByteOrder
	implicit bool
}

// element is the header of an element. An implicit VR is empty.
type element struct {
	tag    tag.Tag
	vr     string
	length int
}

// vrTraits describes a value representation (PS3.5 6.2 and 7.1.2).
type vrTraits struct {
	name string
	// long says that its length takes four bytes, and word is the size of a binary number in it.
	long bool
	word int
}

// vrs is indexed by the two letters.
var vrs = func() (table [26][26]vrTraits) {
	add := func(long bool, word int, names ...string) {
		for _, name := range names {
			table[name[0]-'A'][name[1]-'A'] = vrTraits{name, long, word}
		}
	}
	add(false, 1, "AE", "AS", "CS", "DA", "DS", "DT", "IS", "LO", "LT", "PN", "SH", "ST", "TM", "UI")
	add(false, 2, "AT", "SS", "US")
	add(false, 4, "FL", "SL", "UL")
	add(false, 8, "FD")
	add(true, 1, "OB", "SQ", "UC", "UN", "UR", "UT")
	add(true, 2, "OW")
	add(true, 4, "OF", "OL")
	add(true, 8, "OD", "OV", "SV", "UV")
	return table
}()

// traitsOf returns the zero value for what is no VR.
func traitsOf[Letters string | []byte](vr Letters) vrTraits {
	if len(vr) < 2 || vr[0]-'A' >= 26 || vr[1]-'A' >= 26 {
		return vrTraits{}
	}
	return vrs[vr[0]-'A'][vr[1]-'A']
}

// sniff infers the encoding from the first element, whose group is a small number.
func sniff(data []byte) encoding {
	if len(data) < headerBytes || traitsOf(data[4:]).name == "" {
		return encoding{binary.LittleEndian, true}
	}
	if data[0] == 0 && data[1] != 0 {
		return encoding{binary.BigEndian, false}
	}
	return encoding{binary.LittleEndian, false}
}

// header reads the header at the start of data, and reports whether there was room for one.
func (e encoding) header(data []byte) (h element, rest []byte, ok bool) {
	if len(data) < headerBytes {
		return h, nil, false
	}
	h.tag = tag.Tag{Group: e.order.Uint16(data), Element: e.order.Uint16(data[2:])}
	traits := traitsOf(data[4:])
	switch {
	// Some writers put implicit elements, mostly inside sequences, into explicit files.
	case e.implicit || h.tag.Group == delimiterGroup || traits.name == "":
		h.length = int(e.order.Uint32(data[4:]))
		return h, data[headerBytes:], true
	case !traits.long:
		h.vr, h.length = traits.name, int(e.order.Uint16(data[6:]))
		return h, data[headerBytes:], true
	case len(data) < headerBytes+4:
		return h, nil, false
	}
	h.vr, h.length = traits.name, int(e.order.Uint32(data[headerBytes:]))
	return h, data[headerBytes+4:], true
}

// dictionaryVR returns the standard VR of a tag, or "UN".
func dictionaryVR(t tag.Tag) string {
	if t.Group%2 == 0 {
		if info, err := tag.Find(t); err == nil {
			return info.VRs[0]
		}
	}
	return "UN"
}
