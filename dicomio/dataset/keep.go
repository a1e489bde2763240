package dataset

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/suyashkumar/dicom"
	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/fault"
)

// The library's memory for the kept elements is estimated from these, and bounded.
const (
	maxCost         = 32 << 20
	costOfElement   = 400
	costOfBoxedByte = 16
)

// keepValue appends an element in explicit little endian, under a VR that the library reads rightly.
func (w *walker) keepValue(h element, value []byte, order binary.ByteOrder) error {
	standard := dictionaryVR(h.tag)
	if h.vr == "" || h.vr == "UN" {
		h.vr = standard
	}
	traits := traitsOf(h.vr)
	vr, cost := h.vr, costOfBoxedByte*len(value)
	switch {
	case h.tag == tag.LUTData || standard == "OW":
		vr, cost = "OB", 2*len(value)
	case traits.long && traitsOf(standard).word == 2 && traits.word <= 2:
		vr = "US"
	}
	if standard == "SQ" || traits.word == 0 || len(value)%max(traits.word, traitsOf(vr).word) != 0 ||
		(vr != "OB" && (traitsOf(vr).long || len(value) >= math.MaxUint16)) {
		return fault.New(fault.Corrupt, "the element %v has the wrong type or length", h.tag)
	}
	if err := w.keepTag(h.tag, cost); err != nil {
		return err
	}
	if vr == "OB" {
		w.kept = binary.LittleEndian.AppendUint32(append(w.kept, "OB\x00\x00"...), uint32(len(value)))
	} else {
		w.kept = binary.LittleEndian.AppendUint16(append(w.kept, vr...), uint16(len(value)))
	}
	w.kept = append(w.kept, value...)
	if order == binary.BigEndian {
		for word := range slices.Chunk(w.kept[len(w.kept)-len(value):], traits.word) {
			slices.Reverse(word)
		}
	}
	return nil
}

// keepContainer opens a sequence or an item. Calling finish after its content fills in the length.
func (w *walker) keepContainer(t tag.Tag) (finish func(), err error) {
	if t != tag.Item && dictionaryVR(t) != "SQ" {
		return nil, fault.New(fault.Corrupt, "the element %v should not be a sequence", t)
	}
	if err := w.keepTag(t, 0); err != nil {
		return nil, err
	}
	if t != tag.Item {
		w.kept = append(w.kept, "SQ\x00\x00"...)
	}
	w.kept = append(w.kept, 0, 0, 0, 0)
	start := len(w.kept)
	return func() { binary.LittleEndian.PutUint32(w.kept[start-4:], uint32(len(w.kept)-start)) }, nil
}

func (w *walker) keepTag(t tag.Tag, valueCost int) error {
	if w.cost += costOfElement + valueCost; w.cost > maxCost {
		return fault.New(fault.TooLarge, "the elements that describe the image need more than %d bytes", maxCost)
	}
	w.kept = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(w.kept, t.Group), t.Element)
	return nil
}

// parse hands the kept elements to the library.
func parse(kept []byte) (Set, error) {
	// Given no transfer syntax in a file header, the library guesses at one.
	const header = "DICM\x02\x00\x00\x00UL\x04\x00\x1c\x00\x00\x00\x02\x00\x10\x00UI\x14\x001.2.840.10008.1.2.1\x00"
	file := slices.Concat(make([]byte, preambleBytes), []byte(header), kept)
	parsed, err := dicom.Parse(bytes.NewReader(file), int64(len(file)), nil)
	if err != nil { // its text may quote the file
		return Set{}, fault.New(fault.Corrupt, "an element that describes the image cannot be read")
	}
	return Set{parsed}, nil
}
