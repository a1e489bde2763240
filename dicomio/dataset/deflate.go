package dataset

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/currimae/currimae/dicomio/fault"
)

const (
	// MaxInflatedHeader bounds what a deflated file may hold before its pixel data, and after it.
	MaxInflatedHeader = 8 << 20
	// MaxInflatedPixels bounds its pixel data.
	MaxInflatedPixels = 512 << 20
	// maxGain is the most that Deflate can make of one byte.
	maxGain = 1032
)

var errInflation = fault.New(fault.TooLarge, "a deflated DICOM may inflate to %d bytes of pixel data and %d of other elements",
	MaxInflatedPixels, MaxInflatedHeader)

// walkDeflated inflates only the start of the data set (PS3.5 A.5). Larger pixel data waits for
// its first use, by when its length has been checked against the size of the image.
func (w *walker) walkDeflated(compressed []byte) error {
	start, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(compressed)), MaxInflatedHeader))
	if err != nil {
		return inflateFault(err)
	}
	err = w.walk(start, encoding{binary.LittleEndian, sniff(start).implicit})
	switch {
	case len(start) < MaxInflatedHeader:
		return err
	case err != nil && !errors.Is(err, errCut):
		return err
	case w.pixels == nil || w.pixels.Encapsulated || w.pixels.Length > MaxInflatedPixels:
		return errInflation
	case w.pixels.Length > maxGain*len(compressed):
		return errCut
	}
	offset, length := len(start)-w.afterPixelHeader, w.pixels.Length
	w.pixels.Deflated = true
	w.pixels.Load = sync.OnceValues(func() ([]byte, error) { return inflatePixels(compressed, offset, length) })
	return nil
}

func inflatePixels(compressed []byte, offset, length int) ([]byte, error) {
	inflater, data := flate.NewReader(bytes.NewReader(compressed)), make([]byte, offset+length)
	if _, err := io.ReadFull(inflater, data); err != nil {
		return nil, inflateFault(err)
	}
	// Deflate has no checksum. That the stream ends where it should is the only sign of its health.
	if _, err := io.CopyN(io.Discard, inflater, MaxInflatedHeader); err == nil {
		return nil, errInflation
	} else if !errors.Is(err, io.EOF) {
		return nil, inflateFault(err)
	}
	return data[offset:], nil
}

func inflateFault(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errCut
	}
	return fault.New(fault.Corrupt, "the deflated data set is damaged")
}
