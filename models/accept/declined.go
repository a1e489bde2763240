// Package accept decides whether an image is of the kind that a model was made for: by its DICOM tags,
// and by how far its pixels lie from the images that the model knows.
package accept

// The reasons for which an image is not scored.
const (
	ForProcessing = "for_processing"
	Modality      = "modality"
	BodyPart      = "body_part"
	View          = "view"
	Age           = "age"
	Pixels        = "pixels"
)

// Declined is the error for a sound image that the model is not meant for.
// It is logged and counted, so it says what the model accepts and holds no value from the file.
type Declined struct {
	Reason  string
	Message string
}

func (d *Declined) Error() string { return d.Message }
