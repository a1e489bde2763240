package stow

import (
	"bytes"
	"errors"
	"io"
	"mime/multipart"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

const twoParts = "--b\r\nContent-Type: application/dicom\r\n\r\nfirst\r\n--b\r\nContent-Type: application/dicom\r\n\r\nsecond\r\n--b--"

// readAll returns the parts that ended cleanly, and a nil error if the body did.
func readAll(parts *Parts) (files []string, err error) {
	for {
		part, err := parts.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return files, err
		}
		file, err := io.ReadAll(part)
		if err != nil {
			return files, err
		}
		files = append(files, string(file))
	}
}

func TestContentTypes(t *testing.T) {
	for _, header := range []string{`multipart/related; type="application/dicom"; boundary=b`, `multipart/related;boundary="b"`,
		`Multipart/Related; type=application/dicom; Boundary="b";`} {
		parts, err := Open(strings.NewReader(twoParts), header, 2)
		require.NoError(t, err, header)
		files, err := readAll(parts)
		require.NoError(t, err)
		require.Equal(t, []string{"first", "second"}, files)
	}
	for _, header := range []string{"", "application/dicom", "multipart/form-data; boundary=b", "multipart/related",
		"multipart/related; type=application/dicom+json; boundary=b"} {
		_, err := Open(strings.NewReader(twoParts), header, 2)
		require.Equal(t, ErrMediaType, err, header)
	}
}

func TestACutBodyHasNoCleanEnd(t *testing.T) {
	for end := range len(twoParts) {
		files, err := readAll(Split(strings.NewReader(twoParts[:end]), "b", 2))
		require.Contains(t, []error{ErrCutShort, ErrMalformed}, err, end)
		require.Subset(t, []string{"first", "second"}, files)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	_, err := readAll(Split(strings.NewReader(twoParts), "b", 1))
	require.Equal(t, ErrTooManyParts, err)
	_, err = readAll(Split(strings.NewReader("--b\r\nPLANTED\r\n\r\n\r\n--b--"), "b", 1))
	require.Equal(t, ErrMalformed, err)
	stalled := errors.New("stalled")
	_, err = readAll(Split(io.MultiReader(strings.NewReader(twoParts[:43]), iotest.ErrReader(stalled)), "b", 2))
	require.Equal(t, stalled, err)
}

func FuzzSplit(f *testing.F) {
	f.Add([]byte(twoParts), `multipart/related; type=application/dicom; boundary=b`)
	f.Fuzz(func(t *testing.T, data []byte, header string) {
		if parts, err := Open(bytes.NewReader(data), header, 4); err == nil {
			_, parameters := ParseContentType(header)
			if _, err := readAll(parts); err == nil {
				require.Contains(t, string(data), "--"+parameters["boundary"]+"--")
			} else {
				require.Contains(t, []error{ErrCutShort, ErrMalformed, ErrTooManyParts}, err)
			}
		}
		var body bytes.Buffer
		writer := multipart.NewWriter(&body)
		require.NoError(t, errors.Join(writer.WriteField("file", string(data)), writer.Close()))
		files, err := readAll(Split(iotest.HalfReader(&body), writer.Boundary(), 1))
		require.NoError(t, err)
		require.Equal(t, []string{string(data)}, files)
	})
}
