// Package fault holds the error that every reader of an image file returns.
package fault

import "fmt"

// Code names a kind of fault in snake_case. Clients rely on these strings.
type Code string

// The kinds of fault.
const (
	UnknownFormat     Code = "unknown_format"
	Truncated         Code = "truncated"
	Corrupt           Code = "corrupt"
	NoPixels          Code = "no_pixel_data"
	Unsupported       Code = "unsupported"
	CorruptPixels     Code = "corrupt_pixel_data"
	SizeMismatch      Code = "size_mismatch"
	UnsupportedSyntax Code = "unsupported_transfer_syntax"
	TooLarge          Code = "too_large"
	DecoderFailed     Code = "decoder_failed"
	NoLandmarks       Code = "no_landmarks"
	BadLandmarks      Code = "bad_landmarks"
	NoPixelSpacing    Code = "no_pixel_spacing"
	BadPixelSpacing   Code = "bad_pixel_spacing"
	CropDoesNotFit    Code = "crop_does_not_fit"
)

// Error is a fault of the file, as opposed to one of the program or the machine.
// Its message holds no patient data.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// New returns an *Error with a formatted message.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Recover is to be deferred. It reports a panic as DecoderFailed, so that a flaw in a reader costs one file only.
func Recover(report func(*Error)) {
	if cause := recover(); cause != nil {
		report(&Error{Code: DecoderFailed, Message: fmt.Sprint("the reader failed: ", cause)})
	}
}
