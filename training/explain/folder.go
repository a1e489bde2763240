package explain

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// maxPartBytes keeps the names of an image, a model and a class together within what file systems allow.
const maxPartBytes = 72

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// folder takes new files, and never replaces one.
type folder struct {
	dir string
	// listing gets the path of each.
	listing io.Writer
}

// safe keeps the letters and digits of a text, and of a long one the end, which is where UIDs differ.
func safe(part string) string {
	part = unsafeInName.ReplaceAllString(part, "_")
	return cmp.Or(strings.Trim(strings.ToValidUTF8(part[max(len(part)-maxPartBytes, 0):], ""), "_-"), "unnamed")
}

// save names a file after parts, with a number if that name is taken. Only its owner may read it, as it may show
// a patient.
func (f folder) save(data []byte, ending string, parts ...string) (name string, err error) {
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return "", err
	}
	var start string
	for _, part := range parts {
		start += safe(part) + "."
	}
	name = start + ending
	for number := 2; ; number++ {
		path := filepath.Join(f.dir, name)
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			name = fmt.Sprint(start, number, ".", ending)
			continue
		} else if err != nil {
			return "", err
		}
		_, err = file.Write(data)
		if err = cmp.Or(err, file.Close()); err != nil {
			_ = os.Remove(path) // half a picture is of no use, and the cause is err
			return "", err
		}
		_, err = fmt.Fprintln(f.listing, path)
		return name, err
	}
}

func (f folder) savePicture(picture image.Image, parts ...string) (name string, err error) {
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, picture); err != nil {
		return "", err
	}
	return f.save(encoded.Bytes(), "png", parts...)
}
