// Package tiff puts pages, limits and orientation around golang.org/x/image/tiff.
package tiff

import (
	"bytes"
	"errors"
	"image"

	"golang.org/x/image/tiff"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/ifd"
	"github.com/currimae/currimae/dicomio/raster"
)

// Tags (TIFF 6.0 appendix A).
const (
	tagSubfileType     = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagStripOffsets    = 273
	tagSamplesPerPixel = 277
	tagStripByteCounts = 279
	tagPlanar          = 284
	tagPredictor       = 317
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
)

const (
	uncompressed = 1
	blackIsZero  = 1
	paletted     = 3
	// thumbnailOrMask covers the bits of NewSubfileType that mark a directory as no page of its own.
	thumbnailOrMask = 0b101
	// maxGain is above what Deflate, LZW or PackBits can reach.
	maxGain = 4096
)

var errCut = fault.New(fault.Truncated, "the TIFF ends before its data does")

// Page is one picture of a file.
type Page struct {
	raster.Shape
	Orientation raster.Orientation
	// Offset names the page to Decode.
	Offset int
}

// Pages checks the directories of a file and lists its pictures.
func Pages(file []byte) ([]Page, error) {
	var pages []Page
	seen, extent := map[int]bool{}, 0
	for directory, ok := ifd.First(file); ok; directory, ok = directory.At(directory.Next) {
		// Directories that overlap or form a ring would make the work outgrow the file.
		if extent += directory.Bytes(); seen[directory.Offset] || extent > len(file) {
			return nil, fault.New(fault.Corrupt, "the TIFF's directories overlap")
		}
		if seen[directory.Offset] = true; len(seen) > 2*raster.MaxFrames {
			return nil, fault.New(fault.TooLarge, "the TIFF has more than %d pages", raster.MaxFrames)
		}
		if directory.Int(tagSubfileType, 0)&thumbnailOrMask == 0 {
			shape := raster.Shape{Size: image.Pt(directory.Int(tagWidth, 0), directory.Int(tagHeight, 0)), Channels: 1}
			if directory.Int(tagPhotometric, 0) > blackIsZero {
				shape.Channels = 3
			}
			page := Page{shape, directory.Orientation(), directory.Offset}
			if err := raster.CheckSize(page.Size, len(pages)+1); err != nil {
				return nil, err
			}
			if err := checkEncoding(directory); err != nil {
				return nil, err
			}
			pages = append(pages, page)
		}
		if directory.Next == 0 {
			if len(pages) == 0 {
				return nil, fault.New(fault.NoPixels, "the TIFF holds only thumbnails")
			}
			return pages, nil
		}
	}
	return nil, errCut
}

// checkEncoding refuses what the library would take for something else.
func checkEncoding(d ifd.Directory) error {
	samples, bits := d.Int(tagSamplesPerPixel, 1), d.Int(tagBitsPerSample, 1)
	fax := d.Int(tagCompression, uncompressed) == 3 || d.Int(tagCompression, uncompressed) == 4
	switch {
	case d.Int(tagPhotometric, -1) < 0 || samples != max(d.Values(tagBitsPerSample).Len(), 1):
		return fault.New(fault.Corrupt, "the TIFF does not say what its samples mean")
	case samples > 1 && d.Int(tagPlanar, 1) != 1:
		return fault.New(fault.Unsupported, "TIFF with separate colour planes is not read")
	case d.Int(tagPredictor, 1) > 2 || (d.Int(tagFillOrder, 1) != 1 && !fax) || (bits > 8 && d.Int(tagPhotometric, 0) == paletted):
		return fault.New(fault.Unsupported, "TIFF with a floating-point predictor, reversed bits or a 16-bit palette is not read")
	}
	return nil
}

// checkBlocks makes sure that the file holds the page's strips or tiles, and enough of them for its size.
func checkBlocks(d ifd.Directory, fileBytes int) error {
	offsets, counts := d.Values(tagStripOffsets), d.Values(tagStripByteCounts)
	size := image.Pt(d.Int(tagWidth, 0), d.Int(tagHeight, 0))
	if tile := image.Pt(d.Int(tagTileWidth, 0), d.Int(tagTileHeight, 0)); tile.X != 0 {
		offsets, counts = d.Values(tagTileOffsets), d.Values(tagTileByteCounts)
		if err := raster.CheckSize(tile, 1); err != nil {
			return err
		}
		size = image.Pt((size.X+tile.X-1)/tile.X*tile.X, (size.Y+tile.Y-1)/tile.Y*tile.Y)
	}
	stored := 0
	for i := range min(offsets.Len(), counts.Len()) {
		if stored += counts.At(i); offsets.At(i)+counts.At(i) > fileBytes {
			return errCut
		}
	}
	gain := maxGain
	if d.Int(tagCompression, uncompressed) == uncompressed {
		gain = 1
	}
	pixelBits := min(d.Int(tagSamplesPerPixel, 1), 4) * min(d.Int(tagBitsPerSample, 1), 16)
	if stored > fileBytes || size.X*size.Y*pixelBits/8 > stored*gain {
		return errCut
	}
	return nil
}

// Decode returns the samples of a page that Pages listed, as they are stored.
func Decode(file []byte, offset int) (*raster.Raster, error) {
	first, _ := ifd.First(file)
	directory, _ := first.At(offset)
	if err := checkBlocks(directory, len(file)); err != nil {
		return nil, err
	}
	source := &pageFirst{Reader: bytes.NewReader(file)}
	copy(source.header[:], file)
	directory.Order.PutUint32(source.header[4:], uint32(offset))
	img, err := tiff.Decode(source)
	if unsupported, ok := errors.AsType[tiff.UnsupportedError](err); ok {
		return nil, fault.New(fault.Unsupported, "%v", unsupported)
	} else if err != nil {
		return nil, fault.New(fault.CorruptPixels, "TIFF: %v", err)
	}
	return raster.FromImage(img)
}

// pageFirst shows the file with another directory as its first, the only one that the library reads.
type pageFirst struct {
	*bytes.Reader
	header [8]byte
}

func (p *pageFirst) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := p.Reader.ReadAt(dst, offset)
	if n > 0 && offset < int64(len(p.header)) {
		copy(dst[:n], p.header[offset:])
	}
	return n, err
}
