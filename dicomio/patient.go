package dicomio

import "github.com/suyashkumar/dicom/pkg/tag"

// PatientID is the Patient ID (0010,0020) of a DICOM file, in the file's own character set.
// It is empty if the file has none that can be read, which does not keep the image from being scored.
func (f *File) PatientID() string {
	if f.source == nil {
		return ""
	}
	object, err := f.source.Read([]tag.Tag{tag.PatientID})
	if err != nil {
		return ""
	}
	return object.Text(tag.PatientID)
}
