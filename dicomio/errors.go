package dicomio

import "github.com/currimae/currimae/dicomio/fault"

// Error is a fault of the file. Find it with errors.As; any other error is a
// cancelled context, a bad argument or a fault of the machine.
type Error = fault.Error

// Code names the kind of an Error in snake_case.
type Code = fault.Code

// The codes of an Error.
const (
	// UnknownFormat: the content is not DICOM, PNG, JPEG, TIFF or BMP.
	UnknownFormat = fault.UnknownFormat
	// Truncated: the file ends before the image does.
	Truncated = fault.Truncated
	// Corrupt: the file is damaged or contradicts itself.
	Corrupt = fault.Corrupt
	// NoPixels: a DICOM object that holds no image.
	NoPixels = fault.NoPixels
	// Unsupported: a valid file in an encoding that is not read.
	Unsupported = fault.Unsupported
	// CorruptPixels: the compressed image is damaged or incomplete.
	CorruptPixels = fault.CorruptPixels
	// SizeMismatch: the pixel data is not of the size that the header gives.
	SizeMismatch = fault.SizeMismatch
	// UnsupportedSyntax: a DICOM transfer syntax that is not read.
	UnsupportedSyntax = fault.UnsupportedSyntax
	// TooLarge: the file passes a limit on bytes, pixels, frames, nesting or inflation.
	TooLarge = fault.TooLarge
	// DecoderFailed: the decoder crashed or ran out of time on this file.
	DecoderFailed = fault.DecoderFailed
	// NoLandmarks: the model needs a .pts file with the image.
	NoLandmarks = fault.NoLandmarks
	// BadLandmarks: the .pts file is malformed, or cannot be this image's.
	BadLandmarks = fault.BadLandmarks
	// NoPixelSpacing: the image does not say how large its pixels are, so landmarks cannot be placed.
	NoPixelSpacing = fault.NoPixelSpacing
	// BadPixelSpacing: the pixels are not square, or of a size that no radiograph has.
	BadPixelSpacing = fault.BadPixelSpacing
	// CropDoesNotFit: the image is smaller than the crop around a hip.
	CropDoesNotFit = fault.CropDoesNotFit
)
