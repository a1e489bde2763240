package dataset

import (
	"math"
	"strconv"
	"strings"

	"github.com/suyashkumar/dicom"
	"github.com/suyashkumar/dicom/pkg/tag"
)

// Set is a data set or one item of a sequence. An empty element counts as absent.
type Set struct{ dicom.Dataset }

func (s Set) value(t tag.Tag) any {
	for _, element := range s.Elements {
		if element.Tag == t {
			return element.Value.GetValue()
		}
	}
	return nil
}

// Text returns the first value of a text element, without its padding.
func (s Set) Text(t tag.Tag) string {
	if values, ok := s.value(t).([]string); ok && len(values) > 0 {
		return strings.Trim(values[0], " \x00")
	}
	return ""
}

// Number returns the first value of an element, binary or text. It is NaN if that is no finite number.
func (s Set) Number(t tag.Tag) (number float64, present bool) {
	switch values := s.value(t).(type) {
	case nil:
		return 0, false
	case []int:
		return float64(values[0]), true
	case []float64:
		number = values[0]
	case []string:
		if s.Text(t) == "" {
			return 0, false
		}
		var err error
		if number, err = strconv.ParseFloat(s.Text(t), 64); err != nil {
			return math.NaN(), true
		}
	default:
		return math.NaN(), true
	}
	if math.IsInf(number, 0) {
		return math.NaN(), true
	}
	return number, true
}

// Ints returns the values of a binary integer element.
func (s Set) Ints(t tag.Tag) []int {
	values, _ := s.value(t).([]int)
	return values
}

// Bytes returns the value of a lookup table's data, in little endian.
func (s Set) Bytes(t tag.Tag) []byte {
	value, _ := s.value(t).([]byte)
	return value
}

// Items returns the items of a sequence.
func (s Set) Items(t tag.Tag) []Set {
	values, _ := s.value(t).([]*dicom.SequenceItemValue)
	items := make([]Set, len(values))
	for i, item := range values {
		items[i].Elements = item.GetValue().([]*dicom.Element)
	}
	return items
}

// First returns the first item of a sequence, or an empty set.
func (s Set) First(t tag.Tag) Set {
	if items := s.Items(t); len(items) > 0 {
		return items[0]
	}
	return Set{}
}
