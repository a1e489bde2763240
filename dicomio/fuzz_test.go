package dicomio

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"path"
	"runtime/metrics"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/codec/charls"
	"github.com/currimae/currimae/dicomio/codec/jpeg2000"
	"github.com/currimae/currimae/dicomio/codec/jpegls"
	"github.com/currimae/currimae/dicomio/codec/jpegstream"
	"github.com/currimae/currimae/dicomio/codec/png"
	"github.com/currimae/currimae/dicomio/codec/rle"
	"github.com/currimae/currimae/dicomio/frame"
	"github.com/currimae/currimae/dicomio/raster"
	"github.com/currimae/currimae/dicomio/resample"
	"github.com/currimae/currimae/dicomio/tone"
	"github.com/currimae/currimae/dicomio/worker"
)

// The targets call the C codecs in this process, so that a crash in them is a finding.
// The exception is HTJ2K: OpenJPEG 2.5.0 aborts on some damaged code-blocks, which no check of the
// headers can foresee. Those streams go to a worker, which may die of them but must not hang.

// maxFuzzSamples leaves out frames that are slow only because they are large.
const maxFuzzSamples = 1 << 20

// fuzz runs read on mutations of the test files whose names match a pattern. If codestreams is set,
// it starts from their first frames. Reading may fail, but only with an *Error and in little memory.
func fuzz(f *testing.F, codestreams bool, read func([]byte) error, patterns ...string) {
	seeds := 0
	for name := range expectations(f) {
		if slices.ContainsFunc(patterns, func(pattern string) bool { matched, _ := path.Match(pattern, name); return matched }) {
			data := fixture(f, "files/"+name)
			if codestreams {
				data = codestreamOf(f, data)
			}
			f.Add(data)
			seeds++
		}
	}
	require.Positive(f, seeds)
	f.Fuzz(func(t *testing.T, data []byte) {
		var err error
		before := peakResident(t)
		inGo := allocatedBy(func() { err = read(slices.Clip(data)) })
		require.Less(t, inGo, int64(100<<20))
		require.Less(t, peakResident(t)-before, int64(200<<20))
		if err != nil {
			failure, ok := errors.AsType[*Error](err)
			require.True(t, ok, err)
			require.NotEqual(t, DecoderFailed, failure.Code, failure.Message)
		}
	})
}

func codestreamOf(t testing.TB, data []byte) []byte {
	file, err := Open(data)
	require.NoError(t, err)
	_, stream, err := file.locate(0)
	require.NoError(t, err)
	return stream
}

func allocatedBy(work func()) int64 {
	total := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(total)
	before := total[0].Value.Uint64()
	work()
	metrics.Read(total)
	return int64(total[0].Value.Uint64() - before)
}

func peakResident(t *testing.T) int64 {
	var usage syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Maxrss << 10
}

// readHere takes the last frame of a file through decoding, mapping and resizing.
func readHere(data []byte) error {
	file, err := Open(data)
	if err != nil {
		return err
	}
	description, encoded, err := file.locate(file.Frames() - 1)
	if err != nil || description.Samples() > maxFuzzSamples {
		return err
	}
	if header, err := jpeg2000.Parse(encoded); err == nil && header.HighThroughput {
		return decodeInWorker(description, encoded)
	}
	r, mapping, err := description.Decode(encoded, len(data)%3, 1)
	if err == nil {
		size := image.Pt(9, 7)
		resample.Crop(resample.Source{Size: file.Size(), Reduction: r.Reduction, Row: mapping.Grey(r)}, size, image.Rectangle{Max: size})
	}
	return err
}

func decodeInWorker(description frame.Frame, encoded []byte) error {
	_, err := description.Render(context.Background(), encoded, frame.View{})
	if err != nil && strings.Contains(err.Error(), worker.ErrDied.Error()) {
		return nil
	}
	return err
}

func FuzzDICOM(f *testing.F) { fuzz(f, false, readHere, "*.dcm") }
func FuzzTIFF(f *testing.F)  { fuzz(f, false, readHere, "*.tif*") }
func FuzzBMP(f *testing.F)   { fuzz(f, false, readHere, "*.bmp") }

// FuzzJPEG covers libjpeg, and the segments and Exif of any JPEG.
func FuzzJPEG(f *testing.F)         { fuzz(f, true, readHere, "*.jp*g", "*jpeg-baseline.dcm") }
func FuzzJPEG12(f *testing.F)       { fuzz(f, true, readHere, "jpeg-12*") }
func FuzzLosslessJPEG(f *testing.F) { fuzz(f, true, readHere, "*jpeg-lossless*") }

// FuzzJPEGLS runs both decoders, which must agree on every stream that both accept.
func FuzzJPEGLS(f *testing.F) {
	fuzz(f, true, func(data []byte) error {
		stream, err := jpegstream.Parse(data)
		if err != nil || stream.Process != jpegstream.JPEGLS || stream.Samples() > maxFuzzSamples {
			return err
		}
		theirs, err := charls.Decode(stream)
		if scan := jpegls.Find(stream); scan != nil {
			if ours, ourErr := scan.Decode(); err == nil && ourErr == nil && !bytes.Equal(ours.Pix, theirs.Pix) {
				return errors.New("the decoders disagree")
			}
		}
		return err
	}, "*jpeg-ls*")
}

// FuzzPNG mends the checksums, which would otherwise stop every mutation at the door.
func FuzzPNG(f *testing.F) {
	fuzz(f, false, func(data []byte) error { return readHere(withChecksums(data)) }, "*.png")
}

func withChecksums(data []byte) []byte {
	data = bytes.Clone(data)
	for at := len(png.Signature); at+12 <= len(data); {
		end := at + 8 + int(binary.BigEndian.Uint32(data[at:]))
		if end+4 <= len(data) {
			binary.BigEndian.PutUint32(data[end:], crc32.ChecksumIEEE(data[at+4:end]))
		}
		at = end + 4
	}
	return data
}

func FuzzJPEG2000(f *testing.F) {
	fuzz(f, true, func(data []byte) error {
		header, err := jpeg2000.Parse(data)
		if err != nil || header.Samples() > maxFuzzSamples {
			return err
		}
		if header.HighThroughput {
			return decodeInWorker(frame.Frame{Codec: frame.JPEG2000, Shape: header.Shape, DICOM: true, Tone: tone.FullRange(header.Channels, header.Bits)}, data)
		}
		_, err = header.Decode(len(data)%3, 1)
		return err
	}, "*jpeg2000*", "htj2k*")
}

func FuzzRLE(f *testing.F) {
	fuzz(f, true, func(data []byte) (err error) {
		for _, layout := range [][2]int{{1, 8}, {1, 16}, {1, 32}, {3, 8}, {3, 16}} {
			_, failure := rle.Decode(data, raster.Shape{Size: image.Pt(27, 21), Channels: layout[0]}, layout[1])
			err = errors.Join(err, failure)
		}
		return err
	}, "*rle.dcm")
}
