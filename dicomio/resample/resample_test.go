package resample

import (
	"fmt"
	"hash/crc32"
	"image"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// pattern has hard edges between black and white, so that both passes clip.
func pattern(size image.Point) *image.Gray {
	img := image.NewGray(image.Rectangle{Max: size})
	for i := range img.Pix {
		x, y := i%size.X, i/size.X
		img.Pix[i] = byte(x*x*7 + y*13 + x*y)
		if (x/9+y/7)%3 == 0 {
			img.Pix[i] = byte(255 * (x / 9 % 2))
		}
	}
	return img
}

// pillowSums holds the CRC-32 of Pillow 12.3's pattern.crop(part).resize(to, BICUBIC).
var pillowSums = []struct {
	from, to image.Point
	part     image.Rectangle
	sum      uint32
}{
	{image.Pt(64, 64), image.Pt(64, 64), image.Rect(0, 0, 64, 64), 0xd6acf90e},
	{image.Pt(1, 1), image.Pt(5, 3), image.Rect(0, 0, 1, 1), 0xd7d303e7},
	{image.Pt(300, 200), image.Pt(1, 1), image.Rect(0, 0, 300, 200), 0x3fba6cad},
	{image.Pt(128, 128), image.Pt(64, 64), image.Rect(0, 0, 128, 128), 0x601cc650},
	{image.Pt(768, 496), image.Pt(396, 256), image.Rect(0, 0, 768, 496), 0xad2ae275},
	{image.Pt(1201, 1403), image.Pt(256, 298), image.Rect(0, 0, 1201, 1403), 0x6cd302a1},
	{image.Pt(37, 41), image.Pt(224, 224), image.Rect(0, 0, 37, 41), 0x17e89253},
	{image.Pt(100, 50), image.Pt(33, 177), image.Rect(0, 0, 100, 50), 0x3a79667a},
	{image.Pt(256, 256), image.Pt(224, 224), image.Rect(17, 30, 201, 243), 0x8ce44c70},
	{image.Pt(72, 72), image.Pt(64, 64), image.Rect(5, 0, 69, 31), 0x547a1fd8},
	{image.Pt(7, 900), image.Pt(20, 31), image.Rect(0, 0, 7, 900), 0x64108a57},
	{image.Pt(900, 7), image.Pt(31, 20), image.Rect(0, 0, 900, 7), 0xd39124dd},
}

func TestResizeEqualsPillow(t *testing.T) {
	run := func(t *testing.T) {
		for _, c := range pillowSums {
			got := Resize(pattern(c.from).SubImage(c.part).(*image.Gray), c.to)
			require.Equal(t, image.Rectangle{Max: c.to}, got.Rect)
			require.Equal(t, c.sum, crc32.ChecksumIEEE(got.Pix), "%v of %v to %v", c.part, c.from, c.to)
		}
	}
	t.Run("this processor", run)
	best := convolve
	defer func() { convolve = best }()
	convolve = convolvePortable
	t.Run("portable", run)
}

func TestCropEqualsPartOfResize(t *testing.T) {
	size, crop := image.Pt(90, 70), image.Rect(13, 5, 77, 69)
	for _, from := range []image.Point{{500, 333}, {40, 30}, {5, 900}} {
		whole, part := Resize(pattern(from), size), Crop(sourceOf(pattern(from)), size, crop)
		for y := range crop.Dy() {
			require.Equal(t, whole.Pix[whole.PixOffset(crop.Min.X, crop.Min.Y+y):][:crop.Dx()], part.Pix[y*part.Stride:][:crop.Dx()])
		}
	}
}

// A steep smooth wave shows a shift of a fraction of a pixel as several levels.
func TestReducedSourceKeepsItsPosition(t *testing.T) {
	wave := func(reduction Reduction, offset float64) Source {
		step := float64(int(1) << reduction.Halvings)
		return Source{Size: image.Pt(803, 601), Reduction: reduction, Row: func(dst []byte, x, y int) {
			for i := range dst {
				dst[i] = byte(128.5 + 60*math.Sin((float64(x+i)*step+offset)/25) + 60*math.Sin((float64(y)*step+offset)/25))
			}
		}}
	}
	size, crop := image.Pt(80, 60), image.Rect(2, 2, 78, 58)
	want := Crop(wave(Reduction{}, 0), size, crop)
	for offset, taps := range map[float64][]float64{0: {0.5, 1, 0.5}, 1.5: {-0.125, 0.125, 1, 1, 0.125, -0.125}} {
		got := Crop(wave(Reduction{Halvings: 2, Taps: taps}, offset), size, crop)
		require.InDeltaSlice(t, want.Pix, got.Pix, 1)
	}
}

func BenchmarkResize(b *testing.B) {
	for _, sides := range [][2]int{{72, 64}, {256, 224}, {2500, 256}} {
		b.Run(fmt.Sprint(sides[0], " to ", sides[1]), func(b *testing.B) {
			src := pattern(image.Pt(sides[0], sides[0]))
			for b.Loop() {
				Resize(src, image.Pt(sides[1], sides[1]))
			}
		})
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	src, size := sourceOf(pattern(image.Pt(1601, 1403))), image.Pt(292, 256)
	crop := image.Rect(34, 16, 258, 240)
	alone := Crop(src, size, crop)
	src.Threads = 8
	require.Equal(t, alone, Crop(src, size, crop))

	src.Row = func([]byte, int, int) { panic("a flaw") }
	require.PanicsWithError(t, "decoder_failed: the reader failed: a flaw", func() { Crop(src, size, crop) })
}
