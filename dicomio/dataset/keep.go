package dataset

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/fault"
)

// The memory that the kept elements need once they are decoded is estimated from these, and bounded.
const (
	maxCost           = 32 << 20
	costOfElement     = 400
	costOfDecodedByte = 16
)

// entry is a kept element: a value in little endian, or the content of a sequence or an item.
type entry struct {
	tag     tag.Tag
	vr      string
	value   []byte
	content []entry
}

// keepValue keeps an element under the VR by which it is read rightly.
func (w *walker) keepValue(h element, value []byte, order binary.ByteOrder) error {
	standard := dictionaryVR(h.tag)
	if h.vr == "" || h.vr == "UN" {
		h.vr = standard
	}
	traits := traitsOf(h.vr)
	vr, cost := h.vr, costOfDecodedByte*len(value)
	switch {
	case h.tag == tag.LUTData || standard == "OW":
		vr, cost = "OB", 2*len(value)
	case traits.long && traitsOf(standard).word == 2 && traits.word <= 2:
		vr = "US"
	case traits.long && traits.word == 1 && isText(standard):
		vr = standard
	}
	if standard == "SQ" || traits.word == 0 || len(value)%max(traits.word, traitsOf(vr).word) != 0 ||
		(vr != "OB" && ((traitsOf(vr).long && !isText(vr)) || len(value) >= math.MaxUint16)) {
		return fault.New(fault.Corrupt, "the element %v has the wrong type or length", h.tag)
	}
	if order == binary.BigEndian {
		value = slices.Clone(value)
		for word := range slices.Chunk(value, traits.word) {
			slices.Reverse(word)
		}
	}
	w.kept = append(w.kept, entry{tag: h.tag, vr: vr, value: value})
	return w.spend(cost)
}

// keepCharacterSet keeps the first Specific Character Set of a data set. However odd that is, it is no fault.
func (w *walker) keepCharacterSet(h element, data []byte) {
	const longest = 256
	if _, seen := (Set{entries: w.kept}).find(h.tag); !seen && h.length > 0 && h.length <= min(len(data), longest) {
		w.kept = append(w.kept, entry{tag: h.tag, vr: "CS", value: data[:h.length]})
	}
}

// keepContainer opens a sequence or an item, which takes all that is kept until finish is called.
func (w *walker) keepContainer(t tag.Tag) (finish func(), err error) {
	if t != tag.Item && dictionaryVR(t) != "SQ" {
		return nil, fault.New(fault.Corrupt, "the element %v should not be a sequence", t)
	}
	if err := w.spend(0); err != nil {
		return nil, err
	}
	outer := w.kept
	w.kept = nil
	return func() {
		outer = append(outer, entry{tag: t, vr: "SQ", content: w.kept})
		w.kept = outer
	}, nil
}

func (w *walker) spend(valueCost int) error {
	if w.cost += costOfElement + valueCost; w.cost > maxCost {
		return fault.New(fault.TooLarge, "the elements that describe the image need more than %d bytes", maxCost)
	}
	return nil
}

func isText(vr string) bool {
	return traitsOf(vr).word == 1 && vr != "OB" && vr != "SQ" && vr != "UN"
}
