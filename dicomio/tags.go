package dicomio

import (
	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/dataset"
)

// IsDICOM reports whether the file has tags.
func (f *File) IsDICOM() bool { return f.source != nil }

// Tags reads the wanted elements. A file that is not DICOM has none.
func (f *File) Tags(wanted ...tag.Tag) (dataset.Set, error) {
	if f.source == nil {
		return dataset.Set{}, nil
	}
	object, err := f.source.Read(wanted)
	if err != nil {
		return dataset.Set{}, err
	}
	return object.Set, nil
}

// PatientID is the Patient ID (0010,0020) of a DICOM file.
// It is empty if the file has none that can be read, which does not keep the image from being scored.
func (f *File) PatientID() string {
	tags, _ := f.Tags(tag.PatientID)
	return tags.Text(tag.PatientID)
}
