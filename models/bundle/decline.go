package bundle

import (
	"image"

	"github.com/currimae/currimae/dicomio"
)

// PixelCheckFile is the name of the fitted check on the pixels, which a bundle need not have.
const PixelCheckFile = "pixel-check.bin"

// DeclineFile returns an *accept.Declined if the file's DICOM tags say that the bundle is not meant for it.
// Any other error is that of a tag that cannot be read.
func (b *Bundle) DeclineFile(file *dicomio.File) error { return b.Accept.Decline(file) }

// DeclineInput returns an *accept.Declined if a model input is unlike the images of the bundle's pixel check.
func (b *Bundle) DeclineInput(_ *image.Gray) error { return nil }

// HasPixelCheck reports whether DeclineInput can decline anything.
func (b *Bundle) HasPixelCheck() bool { return false }
