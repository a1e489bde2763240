package dicomio

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/resample"
)

func waves(width, height int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, width, height))
	for i := range img.Pix {
		img.Pix[i] = byte(128 + 60*math.Sin(float64(i%width)/19) + 60*math.Sin(float64(i/width)/23))
	}
	return img
}

func imagenet(t testing.TB) Preprocess {
	p, known := Preset("imagenet")
	require.True(t, known)
	return p
}

// The sizes and offsets are those of torchvision's Resize(256) and CenterCrop(224).
func TestInputIsTheCentreOfTheResizedImage(t *testing.T) {
	for _, c := range []struct {
		display, resized, offset image.Point
		box                      image.Rectangle
	}{
		{image.Pt(1944, 1708), image.Pt(291, 256), image.Pt(34, 16), image.Rect(227, 107, 1724, 1601)},
		{image.Pt(256, 289), image.Pt(256, 289), image.Pt(16, 32), image.Rect(16, 32, 240, 256)},
		{image.Pt(100, 50), image.Pt(512, 256), image.Pt(144, 16), image.Rect(28, 3, 72, 47)},
	} {
		picture := waves(c.display.X, c.display.Y)
		input := inputOf(t, asPNG(t, picture), imagenet(t))
		centre := resample.Resize(picture, c.resized).SubImage(image.Rect(0, 0, 224, 224).Add(c.offset)).(*image.Gray)
		require.Equal(t, resample.Resize(centre, image.Pt(224, 224)), input.Pixels)
		require.Equal(t, c.box, input.Box)
	}
}

func TestInputWithoutResizeIsTheWholeImage(t *testing.T) {
	picture := waves(77, 50)
	input := inputOf(t, asPNG(t, picture), Preprocess{Size: 8})
	require.Equal(t, resample.Resize(picture, image.Pt(8, 8)), input.Pixels)
	require.Equal(t, picture.Rect, input.Box)
	floats := make([]float32, 64)
	input.Floats(floats)
	require.Equal(t, float32(input.Pixels.Pix[63])/255, floats[63])
}

func TestAThinImageNeedsLittleMemoryAndHasABox(t *testing.T) {
	for _, size := range []image.Point{{1, 60000}, {60000, 1}} {
		data, err := dicomwrite.Radiograph(dicomwrite.Monochrome2, waves(size.X, size.Y))
		require.NoError(t, err)
		require.Less(t, allocatedBy(func() { require.False(t, inputOf(t, data, imagenet(t)).Box.Empty()) }), int64(10e6))
	}
}

// Pillow's convert("L") gives these levels.
func TestColourBecomesLuma(t *testing.T) {
	colours := &image.RGBA{Pix: []byte{255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255, 10, 200, 99, 255}, Stride: 8, Rect: image.Rect(0, 0, 2, 2)}
	require.Equal(t, []byte{76, 150, 29, 132}, inputOf(t, asPNG(t, colours), Preprocess{Size: 2}).Pixels.Pix)
}

func TestWrittenRadiographDisplaysAsItsPictures(t *testing.T) {
	levels := image.NewGray(image.Rect(0, 0, 32, 8))
	for i := range levels.Pix {
		levels.Pix[i] = byte(i)
	}
	for _, polarity := range []dicomwrite.Polarity{dicomwrite.Monochrome1, dicomwrite.Monochrome2} {
		data, err := dicomwrite.Radiograph(polarity, levels, waves(32, 8))
		require.NoError(t, err)
		require.Equal(t, []image.Image{levels, waves(32, 8)}, displayAll(t, data))
	}
}

func TestLargeDeflatedPixelsAreInflatedOnUse(t *testing.T) {
	picture := waves(3000, 3000)
	data := sound.with(elements{
		tag.Rows: numbers(3000), tag.Columns: numbers(3000), tag.BitsAllocated: numbers(8), tag.BitsStored: numbers(8),
		tag.WindowCenter: text("DS", "128"), tag.WindowWidth: text("DS", "256"), tag.PixelData: words(picture.Pix),
	}).file(uid.DeflatedExplicitVRLittleEndian)
	require.True(t, bytes.Equal(picture.Pix, pixelsOf(displayAll(t, data)[0])))
}

func halvingsUsed(t *testing.T, file *File) int {
	description, data, err := file.locate(0)
	require.NoError(t, err)
	r, _, err := description.Decode(data, 2, 1)
	require.NoError(t, err)
	return r.Reduction.Halvings
}

// The JPEG 2000 files are all hard edges, at the least oversampling: the worst case.
func TestReducedDecodingStaysCloseAndSparesSmallInputs(t *testing.T) {
	var photograph bytes.Buffer
	require.NoError(t, jpeg.Encode(&photograph, waves(2101, 2051), nil))
	for tolerance, data := range map[int][]byte{4: fixture(t, "large/jpeg2000-53.dcm"), 2: fixture(t, "large/jpeg2000-97.dcm"), 1: photograph.Bytes()} {
		file, err := Open(data)
		require.NoError(t, err)
		require.Positive(t, halvingsUsed(t, file))
		require.LessOrEqual(t, differenceFromRender(t, file, 0, imagenet(t)), tolerance)
		require.Zero(t, differenceFromRender(t, file, 0, Preprocess{Size: 64}))
		require.Zero(t, differenceFromRender(t, file, 0, Preprocess{Size: 224, Resize: 256, DecodeWhole: true}))
	}
}

// The file has a chequered patch, whose average would be displayed wrongly under each of these.
func TestJPEG2000IsDecodedWholeWhereAveragesWouldDiffer(t *testing.T) {
	stream := codestreamOf(t, fixture(t, "large/jpeg2000-53.dcm"))
	window := func(centre, width string) elements {
		return elements{tag.WindowCenter: text("DS", centre), tag.WindowWidth: text("DS", width)}
	}
	for name, changes := range map[string]elements{
		"no window":       {},
		"narrow window":   window("2000", "200"),
		"clipping window": window("1200", "2400"),
		"sigmoid":         window("2048", "4096").with(elements{tag.VOILUTFunction: text("CS", "SIGMOID")}),
		"junk high bits":  window("1024", "2048").with(elements{tag.BitsStored: numbers(11)}),
		"lost sign":       window("0", "4096").with(elements{tag.PixelRepresentation: numbers(1)}),
	} {
		file, err := Open(encapsulated(syntaxJPEG2000, changes.with(elements{tag.Rows: numbers(1061), tag.Columns: numbers(1043)}), stream))
		require.NoError(t, err)
		require.Zero(t, differenceFromRender(t, file, 0, imagenet(t)), name)
	}
}

func TestFramesAreReadConcurrently(t *testing.T) {
	for _, name := range []string{"volume-jpeg2000.dcm", "volume-rle.dcm", "pages.tif"} {
		file, err := Open(fixture(t, "files/"+name))
		require.NoError(t, err)
		var readers sync.WaitGroup
		for _, index := range slices.Repeat([]int{0, 1, 2}, 4) {
			want, err := file.Resized(t.Context(), index, image.Pt(8, 8))
			require.NoError(t, err)
			readers.Go(func() {
				got, err := file.Input(t.Context(), index, Preprocess{Size: 8})
				assert.NoError(t, err)
				assert.Equal(t, want, got.Pixels)
			})
		}
		readers.Wait()
	}
}

func TestBadArgumentsAreNoFaultOfTheFile(t *testing.T) {
	file, err := Open(uncompressed(nil))
	require.NoError(t, err)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, noFrame := file.Display(t.Context(), 1)
	_, noSize := file.Resized(t.Context(), 0, image.Point{})
	_, noSide := file.Input(t.Context(), 0, Preprocess{})
	_, tooLate := file.Input(cancelled, 0, smallInput)
	require.ErrorIs(t, tooLate, context.Canceled)
	for _, err := range []error{noFrame, noSize, noSide} {
		require.Error(t, err)
		require.NotErrorAs(t, err, new(*Error))
	}
}

// BenchmarkScaling shows, as a steady ns/pixel, that time is linear in the pixels and in the frames.
func BenchmarkScaling(b *testing.B) {
	run := func(name string, data []byte) {
		b.Run(name, func(b *testing.B) {
			pixels := 0
			for b.Loop() {
				file, err := Open(data)
				require.NoError(b, err)
				for index := range file.Frames() {
					_, err := file.Input(b.Context(), index, imagenet(b))
					require.NoError(b, err)
					pixels += file.Size().X * file.Size().Y
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(pixels), "ns/pixel")
		})
	}
	radiograph := func(frames ...*image.Gray) []byte {
		data, err := dicomwrite.Radiograph(dicomwrite.Monochrome1, frames...)
		require.NoError(b, err)
		return data
	}
	for _, side := range []int{2500, 5000, 10000} {
		picture := waves(side, side)
		run(fmt.Sprint("DICOM side ", side), radiograph(picture))
		run(fmt.Sprint("PNG side ", side), asPNG(b, picture))
	}
	for _, frames := range []int{16, 64, 256} {
		run(fmt.Sprint("frames ", frames), radiograph(slices.Repeat([]*image.Gray{waves(768, 496)}, frames)...))
	}
}
