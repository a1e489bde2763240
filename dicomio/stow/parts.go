// Package stow holds both sides of STOW-RS (PS3.18 10.5). It shares statuses and errors with package dimse.
// Its errors hold no UIDs, and no text that a peer supplied.
package stow

import (
	"bufio"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"strings"
)

const (
	dicomType   = "application/dicom"
	relatedType = "multipart/related"
	// readAhead spares the connection the reads of 4 KiB that mime/multipart makes.
	readAhead = 64 << 10
)

// The faults of a request. The first deserves status 415, ErrTooManyParts 413, and the others 400.
var (
	ErrMediaType    = errors.New(`the body must be multipart/related; type="application/dicom", with a boundary`)
	ErrTooManyParts = errors.New("the body has too many parts")
	ErrCutShort     = errors.New("the body was cut short")
	ErrMalformed    = errors.New("the multipart body is malformed")
)

// ParseContentType is mime.ParseMediaType for what clients really send, such as type=application/dicom without quotes.
func ParseContentType(header string) (mediaType string, parameters map[string]string) {
	mediaType, parameters, err := mime.ParseMediaType(header)
	if err == nil {
		return mediaType, parameters
	}
	fields := strings.Split(header, ";")
	parameters = map[string]string{}
	for _, field := range fields[1:] {
		name, value, _ := strings.Cut(field, "=")
		parameters[strings.ToLower(strings.TrimSpace(name))] = strings.Trim(value, "\" \t")
	}
	return strings.ToLower(strings.TrimSpace(fields[0])), parameters
}

// Parts streams the parts of a multipart body. Its errors are those above, or the body's own.
type Parts struct {
	reader *multipart.Reader
	body   *endless
	room   int
}

// Open splits the body of a STOW-RS request. The caller bounds its bytes and its time.
func Open(body io.Reader, contentType string, maxParts int) (*Parts, error) {
	mediaType, parameters := ParseContentType(contentType)
	partType := parameters["type"]
	if mediaType != relatedType || parameters["boundary"] == "" || (partType != "" && !strings.EqualFold(partType, dicomType)) {
		return nil, ErrMediaType
	}
	return Split(body, parameters["boundary"], maxParts), nil
}

// Split splits any multipart body.
func Split(body io.Reader, boundary string, maxParts int) *Parts {
	// The closing boundary may lack its line end.
	source := &endless{source: io.MultiReader(bufio.NewReaderSize(body, readAhead), strings.NewReader("\r\n"))}
	return &Parts{reader: multipart.NewReader(source, boundary), body: source, room: maxParts}
}

// Next skips what is left of the last part. It returns io.EOF only after the closing boundary.
func (p *Parts) Next() (*Part, error) {
	part, err := p.reader.NextPart()
	if err != nil {
		return nil, p.body.explain(err)
	}
	if p.room--; p.room < 0 {
		return nil, ErrTooManyParts
	}
	return &Part{part, p.body}, nil
}

// Part is one file.
type Part struct {
	part *multipart.Part
	body *endless
}

// Read returns io.EOF only once the boundary after the part has arrived.
func (p *Part) Read(buffer []byte) (filled int, err error) {
	for err == nil && filled < len(buffer) { // or a copy would go to disk 4 KiB at a time
		var count int
		count, err = p.part.Read(buffer[filled:])
		filled += count
	}
	return filled, p.body.explain(err)
}

// FileName is the name that a form gives the part, if any.
func (p *Part) FileName() string { return p.part.FileName() }

// endless never gives io.EOF, as a body's end is reached only if the closing boundary is missing.
// Given io.EOF within a part's headers, mime/multipart would report a clean end and lose the other files.
type endless struct {
	source io.Reader
	err    error
}

func (e *endless) Read(buffer []byte) (count int, err error) {
	if e.err == nil {
		count, e.err = e.source.Read(buffer)
	}
	if errors.Is(e.err, io.EOF) || errors.Is(e.err, io.ErrUnexpectedEOF) {
		e.err = ErrCutShort
	}
	return count, e.err
}

// explain replaces the errors of mime/multipart, which quote the body.
func (e *endless) explain(err error) error {
	switch {
	case err == nil || err == io.EOF: //nolint:errorlint // a wrapped EOF is a cut body
		return err
	case e.err != nil:
		return e.err
	}
	return ErrMalformed
}
