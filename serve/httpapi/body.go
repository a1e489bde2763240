package httpapi

import (
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/stow"
)

// How long a client may take. A slow one holds memory that others need.
const (
	stallTimeout  = 30 * time.Second
	uploadTimeout = 10 * time.Minute
	drainTimeout  = 30 * time.Second
	replyTimeout  = time.Minute
)

// body reads a request's bytes within the limits of size and time. Its errors are problems.
// Errors of the controller are dropped: a connection that takes no deadline is closed, and fails its next use.
type body struct {
	request  *http.Request
	writer   gin.ResponseWriter
	control  *http.ResponseController
	limit    int64
	deadline time.Time
	received int64
	// end is io.EOF or the fault of the connection, once there is no more to read.
	end error
}

func newBody(c *gin.Context, limit int64) *body {
	b := &body{request: c.Request, writer: c.Writer, control: http.NewResponseController(c.Writer), limit: limit}
	b.renewDeadline()
	if c.Request.ContentLength == 0 {
		b.end = io.EOF
	}
	return b
}

func (b *body) renewDeadline() { b.deadline = time.Now().Add(uploadTimeout) }

func (b *body) Read(buffer []byte) (int, error) {
	if b.received > b.limit {
		return 0, errBodyTooLarge(b.limit)
	}
	// After the end, a deadline would fall on net/http's watch for a hang-up, and cancel the request.
	if b.end != nil {
		return 0, b.end
	}
	_ = b.control.SetReadDeadline(time.Now().Add(min(stallTimeout, time.Until(b.deadline))))
	count, err := b.request.Body.Read(buffer)
	b.received += int64(count)
	switch {
	case err == nil || err == io.EOF:
		b.end = err
	case errors.Is(err, os.ErrDeadlineExceeded):
		b.end = errStalled
	default:
		b.end = errCutShort
	}
	if b.received > b.limit {
		return count, errBodyTooLarge(b.limit)
	}
	return count, b.end
}

// content undoes the Content-Encoding, and returns the length to expect, or -1.
func (b *body) content() (io.Reader, int64, error) {
	var inflated io.ReadCloser
	var err error
	switch b.request.Header.Get("Content-Encoding") {
	case "", "identity":
		return b, b.request.ContentLength, nil
	case "gzip":
		inflated, err = gzip.NewReader(b)
	case "deflate":
		inflated, err = zlib.NewReader(b)
	default:
		return nil, 0, errEncoding
	}
	if err != nil {
		return nil, 0, blameClient(err)
	}
	return clientReader{http.MaxBytesReader(nil, inflated, b.limit)}, -1, nil
}

// finish skips what follows the content: net/http notices a hang-up only after the body's end.
func (b *body) finish() error {
	_, err := io.Copy(io.Discard, b)
	return err
}

// clientReader marks the errors of a decompressor or a multipart reader as the client's.
type clientReader struct{ io.Reader }

func (r clientReader) Read(buffer []byte) (int, error) {
	count, err := r.Reader.Read(buffer)
	if err == nil || err == io.EOF {
		return count, err
	}
	return count, blameClient(err)
}

func blameClient(err error) problem {
	if known, ok := errors.AsType[problem](err); ok {
		return known
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return errBodyTooLarge(tooLarge.Limit)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF), errors.Is(err, stow.ErrCutShort):
		return errCutShort
	case errors.Is(err, stow.ErrTooManyParts):
		return errTooLarge("a request may hold at most %d files to score, or %d instances to store", maxFiles, maxInstances)
	case errors.Is(err, stow.ErrMediaType):
		return problem{http.StatusUnsupportedMediaType, string(dicomio.Unsupported), err.Error()}
	}
	return errBadRequest("the body is malformed: %v", err)
}

// beforeReply lets a reply go out at once, even if the client is still sending.
func (b *body) beforeReply() {
	_ = b.control.SetWriteDeadline(time.Now().Add(replyTimeout))
	if !errors.Is(b.end, io.EOF) {
		_ = b.control.EnableFullDuplex()
		b.writer.Header().Set("Connection", "close")
	}
}

// drain discards the rest of a refused upload. Most clients read no reply until they have sent everything,
// and would report a broken connection instead of the 503 or 413.
func (b *body) drain() {
	if b.end == nil {
		_ = b.control.Flush()
		_ = b.control.SetReadDeadline(time.Now().Add(drainTimeout))
		_, _ = io.Copy(io.Discard, b.request.Body) // the reply has gone, however this ends
	}
}
