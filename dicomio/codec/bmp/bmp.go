// Package bmp puts limits around golang.org/x/image/bmp.
package bmp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"

	"golang.org/x/image/bmp"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/raster"
)

// Matches reports whether file starts as a BMP does: its two letters, and later the length of a header.
func Matches(file []byte) bool {
	return len(file) >= 18 && string(file[:2]) == "BM" && binary.LittleEndian.Uint32(file[14:]) <= 124
}

// Size checks the header, and that the file is long enough for the picture.
func Size(file []byte) (image.Point, error) {
	config, err := bmp.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return image.Point{}, classify(err)
	}
	size := image.Pt(config.Width, config.Height)
	if err := raster.CheckSize(size, 1); err != nil {
		return size, err
	}
	start, bits := int(binary.LittleEndian.Uint32(file[10:])), int(binary.LittleEndian.Uint16(file[28:]))
	if start+(size.X*bits+31)/32*4*size.Y > len(file) {
		return size, classify(io.ErrUnexpectedEOF)
	}
	return size, nil
}

// Decode returns the samples of a file that Size accepted.
func Decode(file []byte) (*raster.Raster, error) {
	img, err := bmp.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, classify(err)
	}
	return raster.FromImage(img)
}

func classify(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return fault.New(fault.Truncated, "the BMP ends before its pixels do")
	case errors.Is(err, bmp.ErrUnsupported):
		return fault.New(fault.Unsupported, "BMP is read without compression, with 1, 2, 4, 8, 24 or 32 bits a pixel")
	}
	return fault.New(fault.CorruptPixels, "%v", err)
}
