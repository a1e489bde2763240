package httpapi

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/currimae/currimae/dicomio/stow"
	"github.com/currimae/currimae/serve/memory"
)

// maxFiles bounds the work behind one place in the queue.
const maxFiles = 256

// upload is the files of one request.
type upload struct {
	files [][]byte
	// names holds each part's file name, and is nil where the body was the file.
	names []string
}

// readFiles reads a body that is one file, or a multipart body of several. The content decides, as senders
// mislabel their files.
func readFiles(content io.Reader, length int64, contentType string, uploads *memory.Uploads) (upload, error) {
	mediaType, parameters := stow.ParseContentType(contentType)
	if boundary := parameters["boundary"]; strings.HasPrefix(mediaType, "multipart/") && boundary != "" {
		buffered := bufio.NewReader(content)
		start, _ := buffered.Peek(buffered.Size()) // the body repeats its error on the next read
		if bytes.Contains(start, []byte("--"+boundary)) {
			return readParts(stow.Split(buffered, boundary, maxFiles), uploads)
		}
		content = buffered
	}
	file, err := uploads.Read(content, length)
	if err == nil && len(file) == 0 {
		err = errEmpty
	}
	return upload{files: [][]byte{file}}, err
}

func readParts(parts *stow.Parts, uploads *memory.Uploads) (upload, error) {
	var read upload
	for {
		part, err := parts.Next()
		switch {
		case errors.Is(err, io.EOF) && len(read.files) == 0:
			return upload{}, errEmpty
		case errors.Is(err, io.EOF):
			return read, nil
		case err != nil:
			return upload{}, blameClient(err)
		}
		file, err := uploads.Read(clientReader{part}, -1)
		if err != nil {
			return upload{}, err
		}
		read.files, read.names = append(read.files, file), append(read.names, part.FileName())
	}
}
