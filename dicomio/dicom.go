package dicomio

import (
	"bytes"
	"maps"
	"slices"

	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/currimae/currimae/dicomio/codec/jpeg2000"
	"github.com/currimae/currimae/dicomio/codec/jpegstream"
	"github.com/currimae/currimae/dicomio/codec/native"
	"github.com/currimae/currimae/dicomio/dataset"
	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/frame"
	"github.com/currimae/currimae/dicomio/imagemodule"
	"github.com/currimae/currimae/dicomio/raster"
)

// syntaxes lists the transfer syntaxes that are read (PS3.6 table A-1).
var syntaxes = map[string]frame.Codec{
	uid.ImplicitVRLittleEndian:         frame.Native,
	uid.ExplicitVRLittleEndian:         frame.Native,
	uid.DeflatedExplicitVRLittleEndian: frame.Native,
	uid.ExplicitVRBigEndian:            frame.Native,
	"1.2.840.10008.1.2.5":              frame.RLE,
	"1.2.840.10008.1.2.4.50":           frame.JPEG,     // baseline
	"1.2.840.10008.1.2.4.51":           frame.JPEG,     // extended, 12 bits
	"1.2.840.10008.1.2.4.53":           frame.JPEG,     // spectral selection
	"1.2.840.10008.1.2.4.55":           frame.JPEG,     // full progression
	"1.2.840.10008.1.2.4.57":           frame.JPEG,     // lossless
	"1.2.840.10008.1.2.4.70":           frame.JPEG,     // lossless, first predictor
	"1.2.840.10008.1.2.4.80":           frame.JPEG,     // JPEG-LS
	"1.2.840.10008.1.2.4.81":           frame.JPEG,     // JPEG-LS, near-lossless
	"1.2.840.10008.1.2.4.90":           frame.JPEG2000, // lossless
	"1.2.840.10008.1.2.4.91":           frame.JPEG2000,
	"1.2.840.10008.1.2.4.201":          frame.JPEG2000, // high-throughput, lossless
	"1.2.840.10008.1.2.4.202":          frame.JPEG2000, // the same, ordered by resolution
	"1.2.840.10008.1.2.4.203":          frame.JPEG2000, // high-throughput
}

// TransferSyntaxes returns the UIDs of the transfer syntaxes that are read, sorted as text.
func TransferSyntaxes() []string { return slices.Sorted(maps.Keys(syntaxes)) }

func openDICOM(data []byte) (*File, error) {
	source, err := dataset.Open(data)
	if err != nil {
		return nil, err
	}
	codec, known := syntaxes[source.Syntax]
	if !known {
		name := "private or unknown"
		if info, err := uid.Lookup(source.Syntax); err == nil {
			name = info.Name
		}
		return nil, fault.New(UnsupportedSyntax, "the transfer syntax %s (%s) is not read", source.Syntax, name)
	}
	object, err := source.Read(imagemodule.Tags)
	if err != nil {
		return nil, err
	}
	pixels := object.Pixels
	if pixels == nil || (pixels.Length == 0 && len(pixels.Fragments) == 0) {
		return nil, fault.New(NoPixels, "the DICOM object has no Pixel Data (7fe0,0010)")
	}
	if pixels.Encapsulated == (codec == frame.Native) {
		return nil, fault.New(Corrupt, "the pixel data is not encoded as the transfer syntax %s says", source.Syntax)
	}
	img, err := imagemodule.Describe(object.Set)
	if err != nil {
		return nil, err
	}
	template := frame.Frame{Codec: codec, Shape: img.Shape, Layout: layoutOf(img, pixels), DICOM: true}
	load, largest, err := locateFrames(&template, img, pixels)
	if err != nil {
		return nil, err
	}
	// A frame that cannot be displayed should fail the file before any other is scored.
	for index := range img.DistinctMappings() {
		if _, err := img.Mapping(index); err != nil {
			return nil, err
		}
	}
	return &File{frames: img.Frames, size: img.Size, memory: template.Memory(largest), source: source,
		locate: func(index int) (f frame.Frame, data []byte, err error) {
			f = template
			if f.Tone, err = img.Mapping(index); err == nil {
				f.Index = index
				data, err = load(index)
			}
			return f, data, err
		}}, nil
}

func layoutOf(img *imagemodule.Image, pixels *dataset.Pixels) native.Layout {
	layout := native.Layout{Bits: img.BitsAllocated, Planar: img.Planar, HalfChroma: img.Photometric == "YBR_FULL_422"}
	if pixels.BigEndian && (pixels.Words || img.BitsAllocated > 8) {
		layout.Swap = max(img.BitsAllocated/8, 2)
	}
	return layout
}

// locateFrames checks that the pixel data holds the frames, and that they are within the limits.
// It returns a way to their bytes, and the most bytes that one of them needs to have copied.
func locateFrames(f *frame.Frame, img *imagemodule.Image, pixels *dataset.Pixels) (load func(int) ([]byte, error), largest int, err error) {
	if f.Codec != frame.JPEG2000 && (img.Photometric == "YBR_RCT" || img.Photometric == "YBR_ICT") {
		return nil, 0, fault.New(Corrupt, "%s is a colour space of JPEG 2000 alone", img.Photometric)
	}
	if f.Codec == frame.Native {
		if pixels.Deflated {
			largest = pixels.Length + 3*dataset.MaxInflatedHeader
		}
		return func(int) ([]byte, error) { return pixels.Load() }, largest, checkNative(f, img.Frames, pixels.Length)
	}
	if err := raster.CheckSize(img.Size, img.Frames); err != nil {
		return nil, 0, err
	}
	frames := groupFragments(pixels.Fragments, f.Codec)
	if len(frames) != img.Frames {
		return nil, 0, fault.New(SizeMismatch, "the header gives %d frames, but the pixel data holds %d", img.Frames, len(frames))
	}
	for _, fragments := range frames {
		length := 0
		for _, fragment := range fragments {
			length += len(fragment)
		}
		largest = max(largest, length)
	}
	return func(index int) ([]byte, error) {
		if len(frames[index]) == 1 {
			return frames[index][0], nil
		}
		return slices.Concat(frames[index]...), nil
	}, largest, nil
}

// checkNative allows some padding, but not so much that the header must describe only part of the image.
func checkNative(f *frame.Frame, frames, length int) error {
	if f.Size.X <= raster.MaxSide && f.Size.Y <= raster.MaxSide {
		frameBytes := float64(f.Layout.FrameBits(f.Shape)) / 8
		spare := float64(length) - frameBytes*float64(frames)
		if spare < 0 || (spare >= max(frameBytes/2, 4) && frameBytes > 0) || (f.Layout.HalfChroma && f.Size.X%2 != 0) {
			return fault.New(SizeMismatch, "the pixel data has %d bytes, which is not %d frames of %d x %d x %d samples of %d bits",
				length, frames, f.Size.X, f.Size.Y, f.Channels, f.Layout.Bits)
		}
	}
	return raster.CheckSize(f.Size, frames)
}

// groupFragments starts a frame at each fragment that starts a codestream (PS3.5 A.4).
// That needs no offset table, which is often empty and sometimes wrong.
func groupFragments(fragments [][]byte, codec frame.Codec) (frames [][][]byte) {
	startsFrame := map[frame.Codec]func([]byte) bool{
		frame.RLE:      startsWith(""),
		frame.JPEG:     startsWith(jpegstream.Signature),
		frame.JPEG2000: startsWith(jpeg2000.Signature, jpeg2000.BoxSignature),
	}[codec]
	start := 0
	for end := 1; end <= len(fragments); end++ {
		// The boxes of a JP2 file may end with a fragment, and its codestream start the next.
		inBoxes := end == start+1 && startsWith(jpeg2000.BoxSignature)(fragments[start]) && bytes.HasSuffix(fragments[start], []byte("jp2c"))
		if end == len(fragments) || (startsFrame(fragments[end]) && !inBoxes) {
			frames, start = append(frames, fragments[start:end]), end
		}
	}
	return frames
}
