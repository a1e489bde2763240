package dataset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/fault"
)

const (
	// MaxDepth bounds the nesting of sequences.
	MaxDepth = 32
	// maxElements bounds the elements, items and fragments of a file together.
	maxElements = 1 << 20
)

var (
	errCut     = fault.New(fault.Truncated, "the file ends inside a DICOM element")
	errTooMany = fault.New(fault.TooLarge, "the file has more than %d DICOM elements", maxElements)
)

// walker is the state of the one pass over a data set.
type walker struct {
	wanted []tag.Tag
	count  int
	// kept holds the wanted elements of the set that is being walked, and cost estimates the memory for all.
	kept []entry
	cost int
	// pixels is set once the top level's Pixel Data is reached, even if its value is cut short.
	pixels *Pixels
	// afterPixelHeader is the number of bytes from that value to the end of the data.
	afterPixelHeader int
}

// place is the position of an element in the tree.
type place struct {
	encoding
	depth int
	keep  bool
}

func (w *walker) walk(data []byte, e encoding) error {
	_, err := w.elements(data, place{encoding: e, keep: true}, false)
	return err
}

func (w *walker) next(data []byte, e encoding) (element, []byte, error) {
	h, rest, ok := e.header(data)
	if w.count++; w.count > maxElements {
		return h, nil, errTooMany
	}
	if !ok {
		return h, nil, errCut
	}
	return h, rest, nil
}

// elements walks a data set to the end of data or, if delimited, to the end of its item.
func (w *walker) elements(data []byte, at place, delimited bool) ([]byte, error) {
	var seen []tag.Tag
	for delimited || len(data) > 0 {
		if at.depth == 0 && w.isTrailer(data, at.encoding) {
			break
		}
		h, rest, err := w.next(data, at.encoding)
		if err != nil || (h.tag == tag.ItemDelimitationItem && at.depth > 0) {
			return rest, err
		}
		if h.tag.Group == delimiterGroup {
			return nil, fault.New(fault.Corrupt, "a DICOM item or delimiter is out of place")
		}
		inner, mainPixels := at, h.tag == tag.PixelData && at.depth == 0
		inner.keep = at.keep && slices.Contains(w.wanted, h.tag)
		if at.keep && h.tag == tag.SpecificCharacterSet {
			w.keepCharacterSet(h, rest)
			inner.keep = false
		} else if inner.keep || mainPixels {
			if slices.Contains(seen, h.tag) {
				return nil, fault.New(fault.Corrupt, "the element %v occurs twice", h.tag)
			}
			seen = append(seen, h.tag)
		}
		if mainPixels {
			data, err = w.pixelData(h, rest, at.encoding)
		} else {
			data, err = w.value(h, rest, inner)
		}
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// isTrailer reports whether data is padding or litter after the pixel data, and no further element.
func (w *walker) isTrailer(data []byte, e encoding) bool {
	if w.pixels == nil {
		return false
	}
	h, _, ok := e.header(data)
	standard := h.tag.Group >= tag.PixelData.Group && h.tag.Group != delimiterGroup && (e.implicit || h.vr != "")
	return !ok || (!standard && !slices.Contains(w.wanted, h.tag))
}

// value passes over the value of an element, and returns what follows it.
func (w *walker) value(h element, data []byte, at place) ([]byte, error) {
	unstated := h.vr == "" || h.vr == "UN"
	if unstated { // PS3.5 6.2.2
		at.encoding = encoding{binary.LittleEndian, true}
	}
	if h.length == undefinedLength && (h.tag == tag.PixelData || (!unstated && h.vr != "SQ")) {
		_, rest, err := w.fragments(data, at.encoding)
		return rest, err
	}
	if h.length == undefinedLength || h.vr == "SQ" ||
		(unstated && bytes.HasPrefix(data, []byte("\xfe\xff\x00\xe0")) && dictionaryVR(h.tag) == "SQ") {
		if unstated && len(data) > headerBytes {
			at.implicit = h.vr == "" || sniff(data[headerBytes:]).implicit
		}
		if at.depth++; at.depth > MaxDepth {
			return nil, fault.New(fault.TooLarge, "DICOM sequences are nested more than %d deep", MaxDepth)
		}
		return w.container(h, data, at, w.items)
	}
	if h.length > len(data) {
		return nil, errCut
	}
	if at.keep && h.length > 0 {
		if err := w.keepValue(h, data[:h.length], at.order); err != nil {
			return nil, err
		}
	}
	return data[h.length:], nil
}

// container walks the content of a sequence or an item, whether a length or a delimiter ends it.
func (w *walker) container(h element, data []byte, at place, content func([]byte, place, bool) ([]byte, error)) ([]byte, error) {
	if at.keep {
		finish, err := w.keepContainer(h.tag)
		if err != nil {
			return nil, err
		}
		defer finish()
	}
	if h.length == undefinedLength {
		return content(data, at, true)
	}
	if h.length > len(data) {
		return nil, errCut
	}
	left, err := content(data[:h.length], at, false)
	if errors.Is(err, errCut) || len(left) > 0 {
		err = fault.New(fault.Corrupt, "the content of a DICOM sequence does not fit its length")
	}
	return data[h.length:], err
}

// items walks the items of a sequence to the end of data or, if delimited, to the end of the sequence.
func (w *walker) items(data []byte, at place, delimited bool) ([]byte, error) {
	for delimited || len(data) > 0 {
		h, rest, err := w.next(data, at.encoding)
		if err != nil || h.tag == tag.SequenceDelimitationItem {
			return rest, err
		}
		if h.tag != tag.Item {
			return nil, fault.New(fault.Corrupt, "a DICOM sequence holds something other than items")
		}
		if data, err = w.container(h, rest, at, w.elements); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (w *walker) pixelData(h element, data []byte, e encoding) (rest []byte, err error) {
	w.pixels = &Pixels{BigEndian: e.order == binary.BigEndian, Words: h.vr == "OW"}
	if h.length == undefinedLength {
		w.pixels.Encapsulated = true
		w.pixels.Fragments, rest, err = w.fragments(data, e)
		return rest, err
	}
	w.pixels.Length, w.afterPixelHeader = h.length, len(data)
	if h.length > len(data) {
		return nil, errCut
	}
	w.pixels.Load = func() ([]byte, error) { return data[:h.length], nil }
	return data[h.length:], nil
}

// fragments returns the items that follow the offset table, except empty ones (PS3.5 A.4).
func (w *walker) fragments(data []byte, e encoding) (fragments [][]byte, rest []byte, err error) {
	for first := true; ; first = false {
		h, rest, err := w.next(data, e)
		switch {
		case err != nil || h.tag == tag.SequenceDelimitationItem:
			return fragments, rest, err
		case h.tag != tag.Item:
			return nil, nil, fault.New(fault.CorruptPixels, "the pixel data holds something other than fragments")
		case h.length > len(rest):
			return nil, nil, errCut
		case !first && h.length > 0:
			fragments = append(fragments, rest[:h.length])
		}
		data = rest[h.length:]
	}
}
