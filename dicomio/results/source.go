package results

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/currimae/currimae/dicomio/dataset"
	"github.com/currimae/currimae/dicomio/fault"
)

var (
	// patientTags tell one patient from another.
	patientTags = []tag.Tag{tag.PatientID, tag.IssuerOfPatientID, tag.PatientName, tag.PatientBirthDate, tag.PatientSex}
	// alwaysCopied are of type 2 in a result, and so are written even where the source lacks them.
	alwaysCopied = []tag.Tag{
		tag.PatientName, tag.PatientID, tag.PatientBirthDate, tag.PatientSex,
		tag.StudyDate, tag.StudyTime, tag.StudyID, tag.AccessionNumber, tag.ReferringPhysicianName,
	}
	copiedIfPresent = []tag.Tag{tag.IssuerOfPatientID, tag.PatientAge, tag.StudyDescription, tag.TimezoneOffsetFromUTC}
	issuerSequences = []tag.Tag{tag.IssuerOfPatientIDQualifiersSequence, tag.IssuerOfAccessionNumberSequence}
	issuerTags      = []tag.Tag{tag.LocalNamespaceEntityID, tag.UniversalEntityID, tag.UniversalEntityIDType}
	// pictureTags are copied to the capture alone.
	pictureTags = []tag.Tag{tag.BodyPartExamined, tag.BurnedInAnnotation, tag.LossyImageCompression}

	sourceTags = slices.Concat(alwaysCopied, copiedIfPresent, issuerSequences, issuerTags, pictureTags, []tag.Tag{
		tag.SOPClassUID, tag.SOPInstanceUID, tag.SeriesInstanceUID, tag.StudyInstanceUID, tag.Modality,
		tag.Manufacturer, tag.ContributingEquipmentSequence, tag.NumberOfFrames, tag.Rows,
		tag.Laterality, tag.ImageLaterality, tag.PatientOrientation,
	})
)

// Source is the object that results answer.
type Source struct {
	SOPClassUID, SOPInstanceUID, SeriesUID, StudyUID string
	Modality                                         string

	set    dataset.Set
	frames int
	// undecoded says that some text to be copied is in no character set that we know.
	undecoded bool
}

// ReadSource reads a DICOM file, with or without its meta information, which must not change while
// the Source is in use. A fault that comes after the UIDs, as in the pixel data, does not matter.
// An object that is Ignored needs no UIDs.
func ReadSource(content []byte) (*Source, error) {
	file, err := dataset.Open(content)
	if err != nil {
		return nil, err
	}
	object, damage := file.ReadUntilFault(sourceTags)
	set := object.Set
	s := &Source{
		SOPClassUID: set.Text(tag.SOPClassUID), SOPInstanceUID: set.Text(tag.SOPInstanceUID),
		SeriesUID: set.Text(tag.SeriesInstanceUID), StudyUID: set.Text(tag.StudyInstanceUID),
		Modality: set.Text(tag.Modality), set: set, frames: 1,
	}
	if frames, _ := set.Number(tag.NumberOfFrames); frames > 1 && frames < 1<<31 {
		s.frames = int(frames)
	}
	for _, t := range slices.Concat(alwaysCopied, copiedIfPresent) {
		_, understood := set.Raw(t)
		s.undecoded = s.undecoded || !understood
	}
	if err := s.CheckUIDs(); err != nil && (s.SOPClassUID == "" || s.Ignored() == "" || damage != nil) {
		return nil, cmp.Or(damage, err)
	}
	return s, nil
}

// CheckUIDs reports a UID that a result needs and cannot have. It lets letters pass, as some anonymisers write them and archives take them.
func (s *Source) CheckUIDs() error {
	for _, t := range []tag.Tag{tag.SOPClassUID, tag.SOPInstanceUID, tag.StudyInstanceUID, tag.SeriesInstanceUID} {
		if value := s.set.Text(t); value == "" || len(value) > 64 || !isPlain(value) {
			return fault.New(fault.Corrupt, "%s %v is missing or is no UID, and a result needs it", tag.MustFind(t).Name, t)
		}
	}
	return nil
}

// Own reports whether the object is a result of this program, of any model or version.
func (s *Source) Own() bool {
	return slices.ContainsFunc(append(s.set.Items(tag.ContributingEquipmentSequence), s.set), func(equipment dataset.Set) bool {
		return strings.EqualFold(equipment.Text(tag.Manufacturer), manufacturer)
	})
}

// The reasons for which an object is neither scored nor answered.
const (
	OwnResult        = "own_result"
	SecondaryCapture = "secondary_capture"
	NotAnImage       = "not_an_image"
)

// Ignored returns the reason for which the object gets no result at all, or "" if it gets one.
func (s *Source) Ignored() string {
	class, unknown := uid.Lookup(s.SOPClassUID)
	switch {
	case s.Own():
		return OwnResult
	case strings.HasPrefix(s.SOPClassUID+".", CaptureClass+"."):
		return SecondaryCapture
	case slices.Contains([]string{"SR", "PR", "KO", "DOC", "SEG"}, s.Modality),
		unknown == nil && !strings.Contains(class.Name, "Image Storage") && !strings.Contains(class.Name, "US Volume"),
		unknown != nil && s.set.Text(tag.Rows) == "":
		return NotAnImage
	}
	return ""
}

// localTime returns t in the zone that a result copies from the source, if that names one.
func (s *Source) localTime(t time.Time) time.Time {
	if zone, err := time.Parse("-0700", s.set.Text(tag.TimezoneOffsetFromUTC)); err == nil {
		_, offset := zone.Zone()
		return t.In(time.FixedZone("", offset))
	}
	return t
}
