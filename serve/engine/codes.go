package engine

import (
	"errors"
	"io/fs"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/serve/memory"
)

// The codes that the engine adds to those of dicomio. Clients rely on these strings.
const (
	CodeUnknownModel = "unknown_model"
	CodeNotScored    = "not_scored"
	CodeOverloaded   = "overloaded"
	CodeBadTensor    = "bad_tensor"
	CodeBadScores    = "bad_scores"
	CodeUnreadable   = "unreadable"
	CodeInternal     = "internal"
)

// Explain gives any error of the engine a code and a message that names no file.
func Explain(err error) (code, message string) {
	if fault, ok := errors.AsType[*dicomio.Error](err); ok {
		return string(fault.Code), fault.Message
	}
	if declined, ok := errors.AsType[*accept.Declined](err); ok {
		return CodeNotScored, declined.Error()
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return CodeUnreadable, pathError.Err.Error()
	}
	switch code = CodeInternal; {
	case errors.Is(err, ErrUnknownModel):
		code = CodeUnknownModel
	case errors.Is(err, ErrOverloaded), errors.Is(err, memory.ErrExhausted):
		code = CodeOverloaded
	case errors.Is(err, memory.ErrNeverFits):
		code = string(dicomio.TooLarge)
	case errors.Is(err, ErrBadTensor):
		code = CodeBadTensor
	case errors.Is(err, ErrBadScores):
		code = CodeBadScores
	}
	return code, err.Error()
}
