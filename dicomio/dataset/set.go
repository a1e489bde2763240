package dataset

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"
)

// Set is a data set or one item of a sequence. An empty element counts as absent.
// It points into the bytes of the file.
type Set struct {
	entries []entry
	// characterSet is the value of the nearest Specific Character Set.
	characterSet []byte
}

func newSet(entries []entry, inherited []byte) Set {
	s := Set{entries, inherited}
	if own, present := s.find(tag.SpecificCharacterSet); present {
		s.characterSet = own.value
	}
	return s
}

func (s Set) find(t tag.Tag) (entry, bool) {
	for _, e := range s.entries {
		if e.tag == t {
			return e, true
		}
	}
	return entry{}, false
}

// Text returns the first of an element's Texts.
func (s Set) Text(t tag.Tag) string {
	if values := s.Texts(t); len(values) > 0 {
		return values[0]
	}
	return ""
}

// Texts returns all values of an element in UTF-8, without their padding. Binary numbers come as decimals.
func (s Set) Texts(t tag.Tag) (values []string) {
	e, _ := s.find(t)
	if !isText(e.vr) {
		bits := 64
		if e.vr == "FL" {
			bits = 32
		}
		for _, number := range e.numbers() {
			values = append(values, strconv.FormatFloat(number, 'f', -1, bits))
		}
		return values
	}
	// Only decoded text can be split: a backslash's byte may be half of another character.
	text, _ := decodeText(e.value, s.characterSet)
	if text = strings.TrimRight(text, " \x00"); text == "" {
		return nil
	}
	if e.vr == "LT" || e.vr == "ST" || e.vr == "UT" {
		return []string{text}
	}
	values = strings.Split(text, `\`)
	for i, value := range values {
		values[i] = strings.Trim(value, " \x00")
	}
	return values
}

// Raw returns the bytes of a text element, and whether Texts is sure of what they say and not guessing.
func (s Set) Raw(t tag.Tag) (value []byte, understood bool) {
	e, _ := s.find(t)
	if !isText(e.vr) {
		return nil, true
	}
	_, understood = decodeText(e.value, s.characterSet)
	return e.value, understood
}

// Number returns the first value of an element, binary or text. It is NaN if that is no finite number.
func (s Set) Number(t tag.Tag) (number float64, present bool) {
	e, present := s.find(t)
	text := s.Text(t)
	if !present || (text == "" && isText(e.vr)) {
		return 0, false
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(number, 0) {
		return math.NaN(), true
	}
	return number, true
}

// Ints returns the values of a binary integer element.
func (s Set) Ints(t tag.Tag) (values []int) {
	if e, _ := s.find(t); e.vr != "FL" && e.vr != "FD" {
		for _, number := range e.numbers() {
			values = append(values, int(number))
		}
	}
	return values
}

// Bytes returns the value of a lookup table's data, in little endian.
func (s Set) Bytes(t tag.Tag) []byte {
	if e, _ := s.find(t); e.vr == "OB" {
		return e.value
	}
	return nil
}

// Items returns the items of a sequence.
func (s Set) Items(t tag.Tag) []Set {
	e, _ := s.find(t)
	items := make([]Set, len(e.content))
	for i, item := range e.content {
		items[i] = newSet(item.content, s.characterSet)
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

// numbers returns the values of a binary element.
func (e entry) numbers() (values []float64) {
	order, word := binary.LittleEndian, traitsOf(e.vr).word
	for rest := e.value; word > 1 && len(rest) > 0; rest = rest[word:] {
		switch e.vr {
		case "US", "AT":
			values = append(values, float64(order.Uint16(rest)))
		case "SS":
			values = append(values, float64(int16(order.Uint16(rest))))
		case "UL":
			values = append(values, float64(order.Uint32(rest)))
		case "SL":
			values = append(values, float64(int32(order.Uint32(rest))))
		case "FL":
			values = append(values, float64(math.Float32frombits(order.Uint32(rest))))
		case "FD":
			values = append(values, math.Float64frombits(order.Uint64(rest)))
		}
	}
	return values
}
