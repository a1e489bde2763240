package bundle

import (
	"fmt"
	"image"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/accept"
)

// PixelCheckFile is the name of the fitted check on the pixels, which a bundle need not have.
const PixelCheckFile = "pixel-check.bin"

// DeclineFile returns an *accept.Declined if the file's DICOM tags say that the bundle is not meant for it.
// Any other error is that of a tag that cannot be read.
func (b *Bundle) DeclineFile(file *dicomio.File) error { return b.Accept.Decline(file) }

// DeclineInput returns an *accept.Declined if a model input is unlike the images of the bundle's pixel check.
func (b *Bundle) DeclineInput(input *image.Gray) error {
	if b.pixelCheck == nil {
		return nil
	}
	return b.pixelCheck.Decline(input)
}

// HasPixelCheck reports whether DeclineInput can decline anything.
func (b *Bundle) HasPixelCheck() bool { return b.pixelCheck != nil }

func (b *Bundle) parsePixelCheck(data []byte) (*accept.PixelCheck, error) {
	check, err := accept.Parse(data)
	if err == nil && check.Side() != b.Preprocess.Size {
		return nil, fmt.Errorf("it is for inputs of %d pixels, and the manifest's have %d", check.Side(), b.Preprocess.Size)
	}
	return check, err
}
