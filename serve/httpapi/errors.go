package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/serve/access"
	"github.com/currimae/currimae/serve/engine"
)

// statusCallerGone is nginx's number for a client that hung up. Only the log sees it.
const statusCallerGone = 499

// problem is an error as a client sees it.
type problem struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (p problem) Error() string { return p.Code + ": " + p.Message }

var (
	errNoRoute    = problem{http.StatusNotFound, "not_found", "there is no such route"}
	errNoMethod   = problem{http.StatusMethodNotAllowed, "method_not_allowed", "the route does not take this method"}
	errNotReady   = problem{http.StatusServiceUnavailable, "not_ready", "the models are not loaded"}
	errCallerGone = problem{statusCallerGone, "cancelled", "the request was cancelled"}
	errEmpty      = problem{http.StatusBadRequest, "empty", "the request holds no file"}
	errStalled    = problem{http.StatusRequestTimeout, "timeout", "the upload stalled or took too long"}
	errCutShort   = problem{http.StatusBadRequest, string(dicomio.Truncated), "the upload was cut short"}
	errEncoding   = problem{http.StatusUnsupportedMediaType, string(dicomio.Unsupported), "Content-Encoding must be gzip, deflate or absent"}
)

func errBadRequest(format string, args ...any) problem {
	return problem{http.StatusBadRequest, "bad_request", fmt.Sprintf(format, args...)}
}

func errTooLarge(format string, args ...any) problem {
	return problem{http.StatusRequestEntityTooLarge, string(dicomio.TooLarge), fmt.Sprintf(format, args...)}
}

func errBodyTooLarge(limit int64) problem {
	return errTooLarge("the body is over the limit of %d bytes", limit)
}

// statuses maps the engine's codes. Any other is a further kind of bad file, and gets 422.
var statuses = map[string]int{
	string(dicomio.Truncated):     http.StatusBadRequest,
	string(dicomio.Corrupt):       http.StatusBadRequest,
	string(dicomio.UnknownFormat): http.StatusUnsupportedMediaType,
	string(dicomio.Unsupported):   http.StatusUnsupportedMediaType,
	string(dicomio.TooLarge):      http.StatusRequestEntityTooLarge,
	engine.CodeBadTensor:          http.StatusBadRequest,
	engine.CodeUnknownModel:       http.StatusNotFound,
	engine.CodeOverloaded:         http.StatusServiceUnavailable,
	engine.CodeBadScores:          http.StatusInternalServerError,
	engine.CodeUnreadable:         http.StatusInternalServerError,
	engine.CodeInternal:           http.StatusInternalServerError,
}

func explain(err error) problem {
	if known, ok := errors.AsType[problem](err); ok {
		return known
	}
	if errors.Is(err, context.Canceled) {
		return errCallerGone
	}
	if refusal, ok := errors.AsType[access.Refusal](err); ok {
		if refusal == access.ErrNoCredentials {
			return problem{http.StatusUnauthorized, "unauthorized", err.Error()}
		}
		return problem{http.StatusForbidden, "forbidden", err.Error()}
	}
	code, message := engine.Explain(err)
	return problem{cmp.Or(statuses[code], http.StatusUnprocessableEntity), code, message}
}

// explainPart says which of a request's files, frames or rows an error is about.
func explainPart(kind string, index int, err error) problem {
	return explainAs(fmt.Sprint(kind, " ", index), err)
}

func explainAs(part string, err error) problem {
	explained := explain(err)
	explained.Message = part + ": " + explained.Message
	return explained
}

// errorReply has the shape that the route's protocol gives to errors.
func errorReply(c *call, sent problem) any {
	if strings.HasPrefix(c.Request.URL.Path, v2Prefix) {
		return gin.H{"error": sent.Error()}
	}
	return gin.H{"error": sent}
}
