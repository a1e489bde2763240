package results

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/dataset"
	"github.com/currimae/currimae/dicomio/dicomwrite"
)

// The SOP classes of the results.
const (
	ComprehensiveSR   = "1.2.840.10008.5.1.4.1.1.88.33"
	Comprehensive3DSR = "1.2.840.10008.5.1.4.1.1.88.34"
	// CaptureClass is Secondary Capture Image Storage.
	CaptureClass = "1.2.840.10008.5.1.4.1.1.7"
)

const (
	// manufacturer marks our results, and so must never change.
	manufacturer = "currimae"
	// maxShort and maxLong are the lengths of the VRs SH and LO.
	maxShort, maxLong = 16, 64
	// maxValue is the longest value that explicit VR can hold.
	maxValue = 1<<16 - 2
)

// identity names all that makes one result differ from another. It leaves out the time, the versions and
// the scores, whose last digits vary with the batch, so that a result made again keeps its UIDs.
func identity(source *Source, in Input) string {
	names := []string{source.SOPInstanceUID, source.SeriesUID, source.StudyUID, in.PixelHash, in.Model.deviceUID(), in.NotScored}
	for _, t := range patientTags {
		names = append(names, strings.TrimRight(source.set.Text(t), "^="))
	}
	if in.scored() {
		// fmt prints a map in the order of its keys.
		names = append(names, fmt.Sprintf("%d %q %v %q", len(in.Frames), in.Classes, in.Thresholds, in.Codes))
	}
	return dicomwrite.UID(names...)
}

func (m Model) deviceUID() string {
	return dicomwrite.UID(append([]string{"device", m.BundleHash, m.Name, m.Precision}, m.Members...)...)
}

// writer builds one object.
type writer struct {
	dicomwrite.Builder
	*result
	Object
}

// newWriter starts an object with the modules that both have. The variant tells apart objects of one class.
func (r *result) newWriter(class, variant, modality string, seriesNumber int) *writer {
	w := &writer{result: r, Object: Object{
		SOPClassUID:    class,
		SOPInstanceUID: dicomwrite.UID("instance", r.identity, class, variant),
		SeriesUID:      dicomwrite.UID("series", r.identity, class, variant),
	}}
	w.patientAndStudy()
	w.Text(tag.SOPClassUID, class)
	w.Text(tag.SOPInstanceUID, w.SOPInstanceUID)
	w.Text(tag.SeriesInstanceUID, w.SeriesUID)
	w.Text(tag.Modality, modality)
	w.Text(tag.SeriesNumber, strconv.Itoa(seriesNumber))
	w.Text(tag.InstanceNumber, "1")
	if r.scored() {
		w.line(tag.SeriesDescription, "AI scores, research use only: "+r.Model.Name)
	} else {
		w.line(tag.SeriesDescription, "NOT SCORED by AI, research use only")
	}
	now := r.source.localTime(r.Time)
	w.Text(tag.ContentDate, now.Format("20060102"))
	w.Text(tag.ContentTime, now.Format("150405"))
	w.Text(tag.Manufacturer, manufacturer)
	w.line(tag.ManufacturerModelName, manufacturer)
	w.line(tag.SoftwareVersions, r.Model.SoftwareVersion)
	w.Nested(tag.ContributingEquipmentSequence, func() {
		w.Text(tag.Manufacturer, manufacturer)
		w.line(tag.ManufacturerModelName, r.Model.Name)
		w.Text(tag.DeviceUID, r.Model.deviceUID())
		w.line(tag.SoftwareVersions, r.Model.BundleHash)
		w.code(tag.PurposeOfReferenceCodeSequence, dcm("109102", "Processing Equipment"))
	})
	return w
}

func (w *writer) finish(pixels []byte) (object Object, err error) {
	w.Content, err = w.File(w.SOPClassUID, w.SOPInstanceUID, pixels)
	return w.Object, err
}

func (w *writer) patientAndStudy() {
	set := w.source.set
	if w.source.undecoded {
		w.copyPresent(set, tag.SpecificCharacterSet)
	} else {
		w.Text(tag.SpecificCharacterSet, dicomwrite.UTF8)
	}
	w.Text(tag.StudyInstanceUID, w.source.StudyUID)
	for _, t := range alwaysCopied {
		w.Text(t, w.copied(set, t))
	}
	w.copyPresent(set, copiedIfPresent...)
	for _, sequence := range issuerSequences {
		if issuer := set.First(sequence); slices.ContainsFunc(issuerTags, func(t tag.Tag) bool { return issuer.Text(t) != "" }) {
			w.Nested(sequence, func() { w.copyPresent(issuer, issuerTags...) })
		}
	}
}

// copied returns a value of the source: in UTF-8, or as it is if not all of them can be decoded.
func (w *writer) copied(set dataset.Set, t tag.Tag) string {
	if w.source.undecoded {
		raw, _ := set.Raw(t)
		return string(raw)
	}
	// What fitted the source may not fit in UTF-8.
	text := strings.Join(set.Texts(t), `\`)
	return strings.ToValidUTF8(text[:min(len(text), maxValue)], "")
}

func (w *writer) copyPresent(set dataset.Set, tags ...tag.Tag) {
	for _, t := range tags {
		if value := w.copied(set, t); value != "" {
			w.Text(t, value)
		}
	}
}

// clean makes our own text fit to be written: on one line, and in ASCII beside undecoded text.
func (w *writer) clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r):
			return ' '
		case r > unicode.MaxASCII && w.source.undecoded:
			return '?'
		}
		return r
	}, text)
}

// line adds our own text as one value of the VR LO.
func (w *writer) line(t tag.Tag, text string) {
	if text = strings.ReplaceAll(w.clean(text), `\`, "/"); len(text) > maxLong {
		text = strings.ToValidUTF8(text[:maxLong-3], "") + "..."
	}
	w.Text(t, text)
}

func (w *writer) code(sequence tag.Tag, c Code) {
	w.Nested(sequence, func() {
		if len(c.Value) <= maxShort {
			w.Text(tag.CodeValue, c.Value)
		}
		w.Text(tag.CodingSchemeDesignator, c.Scheme)
		w.line(tag.CodeMeaning, cmp.Or(c.Meaning, c.Value))
		if len(c.Value) > maxShort {
			w.Text(tag.LongCodeValue, c.Value)
		}
	})
}

// wholeSource stands for all frames in a reference.
const wholeSource = -1

// reference adds the elements that point to the source and, in a volume, to one of its frames.
func (w *writer) reference(frame int) {
	w.Text(tag.ReferencedSOPClassUID, w.source.SOPClassUID)
	w.Text(tag.ReferencedSOPInstanceUID, w.source.SOPInstanceUID)
	if frame != wholeSource && w.isVolume() {
		w.Text(tag.ReferencedFrameNumber, strconv.Itoa(frame+1))
	}
}

func (r *result) isVolume() bool { return r.frameCount > 1 }

// isPlain reports whether text is printable ASCII, and one value.
func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' })
}
