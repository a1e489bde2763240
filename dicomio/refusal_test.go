package dicomio

import (
	"bytes"
	"image"
	"image/jpeg"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"
)

const (
	syntaxRLE      = "1.2.840.10008.1.2.5"
	syntaxJPEG     = "1.2.840.10008.1.2.4.57"
	syntaxJPEG2000 = "1.2.840.10008.1.2.4.90"
	endOfImage     = "\xff\xd9"
)

type refusal struct {
	code Code
	data []byte
}

func refusedDataSets() map[string]refusal {
	nested := elements{}
	for range 33 {
		nested = elements{tag.ContentSequence: delimited("SQ", nested.bytes())}
	}
	lut := func(descriptor value, data []byte) elements {
		return elements{tag.VOILUTSequence: delimited("SQ", elements{tag.LUTDescriptor: descriptor, tag.LUTData: words(data)}.bytes())}
	}
	deflated := func(changes elements) []byte { return sound.with(changes).file(uid.DeflatedExplicitVRLittleEndian) }
	zeros := words(make([]byte, 40<<20))
	large := deflated(elements{tag.Rows: numbers(4096), tag.Columns: numbers(5120), tag.PixelData: zeros})
	return map[string]refusal{
		"no pixel data":       {NoPixels, uncompressed(elements{tag.PixelData: nil})},
		"empty pixel data":    {NoPixels, uncompressed(elements{tag.PixelData: words(nil)})},
		"only an icon":        {NoPixels, uncompressed(elements{tag.PixelData: nil, tag.IconImageSequence: delimited("SQ", sound.bytes())})},
		"video":               {UnsupportedSyntax, encapsulated("1.2.840.10008.1.2.4.102", nil, []byte("film"))},
		"huge length":         {Truncated, uncompressed(elements{tag.PixelData: long("OW", 1<<32-2, make([]byte, 128))})},
		"huge size":           {SizeMismatch, uncompressed(elements{tag.Rows: numbers(60000), tag.Columns: numbers(60000)})},
		"a frame missing":     {SizeMismatch, uncompressed(elements{tag.NumberOfFrames: text("IS", "2")})},
		"half the rows":       {SizeMismatch, uncompressed(elements{tag.Rows: numbers(10)})},
		"no rows":             {Corrupt, uncompressed(elements{tag.Rows: nil})},
		"zero rows":           {Corrupt, uncompressed(elements{tag.Rows: numbers(0)})},
		"no polarity":         {Corrupt, uncompressed(elements{tag.PhotometricInterpretation: nil})},
		"unknown colours":     {Unsupported, uncompressed(elements{tag.PhotometricInterpretation: text("CS", "Secret")})},
		"RGB of one sample":   {Corrupt, uncompressed(elements{tag.PhotometricInterpretation: text("CS", "RGB")})},
		"no palette":          {Unsupported, uncompressed(elements{tag.PhotometricInterpretation: text("CS", "PALETTE COLOR")})},
		"12 bits allocated":   {Unsupported, uncompressed(elements{tag.BitsAllocated: numbers(12)})},
		"17 bits stored":      {Corrupt, uncompressed(elements{tag.BitsStored: numbers(17)})},
		"high bit too low":    {Corrupt, uncompressed(elements{tag.HighBit: numbers(7)})},
		"slope of zero":       {Corrupt, uncompressed(elements{tag.RescaleSlope: text("DS", "0")})},
		"slope of letters":    {Corrupt, uncompressed(elements{tag.RescaleSlope: text("DS", "Secret")})},
		"centre with a comma": {Corrupt, uncompressed(elements{tag.WindowCenter: text("DS", "1,5"), tag.WindowWidth: text("DS", "9")})},
		"unknown function": {Unsupported, uncompressed(elements{
			tag.WindowCenter: text("DS", "1"), tag.WindowWidth: text("DS", "9"), tag.VOILUTFunction: text("CS", "LOG"),
		})},
		"short table":           {Corrupt, uncompressed(lut(numbers(256, 0, 16), make([]byte, 100)))},
		"table beyond its bits": {Corrupt, uncompressed(lut(numbers(2, 0, 12), []byte{0, 0, 0xff, 0xff}))},
		"two pixel data":        {Corrupt, append(uncompressed(nil), elements{tag.PixelData: sound[tag.PixelData]}.bytes()...)},
		"item beyond sequence":  {Corrupt, uncompressed(elements{tag.ContentSequence: long("SQ", 8, tagBytes(tag.Item), []byte{99, 0, 0, 0})})},
		"fragments, not native": {Corrupt, encapsulated(uid.ExplicitVRLittleEndian, nil, []byte("data"))},
		"deep nesting":          {TooLarge, uncompressed(nested)},
		"a million items":       {TooLarge, uncompressed(elements{tag.ContentSequence: delimited("SQ", make([][]byte, 1<<20)...)})},
		"endless groups":        {TooLarge, uncompressed(elements{tag.PerFrameFunctionalGroupsSequence: delimited("SQ", make([][]byte, 100000)...)})},
		"bomb in the header":    {TooLarge, deflated(elements{tag.EncapsulatedDocument: zeros})},
		"bomb in the pixels":    {SizeMismatch, deflated(elements{tag.PixelData: zeros})},
		"cut deflated pixels":   {Truncated, large[:len(large)-100]},
	}
}

func refusedCodestreams(t testing.TB) map[string]refusal {
	stream := func(name string) []byte { return codestreamOf(t, fixture(t, "files/"+name+".dcm")) }
	lossless, wavelet, tiled := stream("jpeg-lossless-1"), stream("jpeg2000"), stream("jpeg2000-tiled")
	const startOfTile, size, style = "\xff\x90\x00\x0a", "\xff\x4f\xff\x51", "\xff\x52\x00\x0c"
	openEnded := patched(wavelet, startOfTile, 6, 0, 0, 0, 0)
	vast, side := elements{tag.Rows: numbers(0x2800), tag.Columns: numbers(0x2800)}, []byte{0, 0, 0x28, 0}
	vastWavelet := patched(patched(wavelet, size, 8, slices.Repeat(side, 2)...), size, 24, slices.Repeat(side, 2)...)
	cases := map[string]refusal{
		"JPEG 2000 far too short": {CorruptPixels, encapsulated(syntaxJPEG2000, vast, vastWavelet)},
		"JPEG-LS far too short":   {CorruptPixels, encapsulated(syntaxJPEG, vast, patched(stream("jpeg-ls"), "\xff\xf7", 5, 0x28, 0, 0x28, 0))},
		"too many pixels":         {TooLarge, encapsulated(syntaxJPEG, elements{tag.Rows: numbers(20000), tag.Columns: numbers(20000)}, lossless)},
		"too many frames":         {TooLarge, encapsulated(syntaxJPEG, elements{tag.NumberOfFrames: text("IS", "5000")}, lossless)},
		"a frame too few":         {SizeMismatch, encapsulated(syntaxJPEG, elements{tag.NumberOfFrames: text("IS", "2")}, lossless)},
		"a frame too many":        {SizeMismatch, encapsulated(syntaxJPEG, nil, lossless, lossless)},
		"rows left over":          {CorruptPixels, encapsulated(syntaxJPEG, elements{tag.Rows: numbers(20)}, patched(lossless, "\xff\xc3", 6, 20))},
		"a tile missing":          {CorruptPixels, encapsulated(syntaxJPEG2000, nil, tiled[:bytes.LastIndex(tiled, []byte(startOfTile))], []byte(endOfImage))},
		"half a tile":             {CorruptPixels, encapsulated(syntaxJPEG2000, nil, openEnded[:len(openEnded)/2], []byte(endOfImage))},
		"huge codestream":         {TooLarge, encapsulated(syntaxJPEG2000, nil, patched(wavelet, size, 8, 0, 1, 0, 0, 0, 1, 0, 0))},
		"endless layers":          {CorruptPixels, encapsulated(syntaxJPEG2000, nil, patched(wavelet, style, 6, 0xff, 0xff))},
	}
	for name, syntax := range map[string]string{
		"jpeg-lossless-1": syntaxJPEG, "jpeg-12": syntaxJPEG, "jpeg-baseline": syntaxJPEG, "jpeg-ls": syntaxJPEG,
		"jpeg2000": syntaxJPEG2000, "htj2k": syntaxJPEG2000, "rle": syntaxRLE,
	} {
		whole := stream(name)
		short := whole[:len(whole)-30]
		cases[name+", cut"] = refusal{CorruptPixels, encapsulated(syntax, nil, short)}
		cases[name+", cut and closed"] = refusal{CorruptPixels, encapsulated(syntax, nil, slices.Concat(short, []byte(endOfImage)))}
		cases[name+", larger than its header"] = refusal{SizeMismatch, encapsulated(syntax, elements{tag.Rows: numbers(16)}, whole)}
	}
	return cases
}

func refusedPictures(t testing.TB) map[string]refusal {
	png, jpg, tif, bmp := fixture(t, "files/grey.png"), fixture(t, "files/progressive.jpg"), fixture(t, "files/grey-raw.tif"), fixture(t, "files/grey.bmp")
	const startOfScan, frameHeader, tiffWidth = "\xff\xda", "\xff\xc2", "\x00\x01\x04\x00\x01\x00\x00\x00"
	lastScan := bytes.LastIndex(jpg, []byte(startOfScan))
	tall := tallJPEG(t)
	return map[string]refusal{
		"nothing":              {UnknownFormat, nil},
		"text":                 {UnknownFormat, bytes.Repeat([]byte("BMI of Secret: 25\n"), 20)},
		"cut PNG":              {Truncated, png[:len(png)-20]},
		"PNG with a bad sum":   {Corrupt, patched(png, "IDAT", 20, 1, 2, 3)},
		"PNG with bad data":    {CorruptPixels, withChecksums(patched(png, "IDAT", 20, 1, 2, 3))},
		"PNG short of rows":    {CorruptPixels, withChecksums(patched(png, "IHDR", 11, 22))},
		"PNG far too short":    {CorruptPixels, withChecksums(patched(png, "IHDR", 4, 0, 0, 40, 0, 0, 0, 40, 0))},
		"huge PNG":             {TooLarge, withChecksums(patched(png, "IHDR", 4, 0x7f, 0, 0, 0))},
		"cut JPEG":             {Truncated, jpg[:len(jpg)-20]},
		"JPEG short of a scan": {CorruptPixels, slices.Concat(jpg[:lastScan], []byte(endOfImage))},
		"JPEG short of blocks": {CorruptPixels, slices.Concat(tall[:len(tall)-300], []byte(endOfImage))},
		"JPEG with a surplus":  {CorruptPixels, slices.Concat(tall[:len(tall)/2], tall[len(tall)/4:])},
		"JPEG of 100 scans":    {TooLarge, slices.Concat(jpg[:lastScan], bytes.Repeat(jpg[lastScan:len(jpg)-2], 100), []byte(endOfImage))},
		"JPEG far too short":   {CorruptPixels, patched(jpg, frameHeader, 5, 40, 0, 40, 0)},
		"huge JPEG":            {TooLarge, patched(jpg, frameHeader, 5, 0xff, 0, 0xff, 0)},
		"arithmetic JPEG":      {Unsupported, patched(jpg, frameHeader, 1, 0xca)},
		"cut TIFF":             {Truncated, tif[:len(tif)-20]},
		"TIFF far too short":   {Truncated, patched(tif, tiffWidth, 8, 0xff, 0xff)},
		"TIFF in a ring":       {Corrupt, patched(tif, "II", 10+12*int(tif[8]), 8)},
		"TIFF in planes":       {Unsupported, patched(fixture(t, "files/rgb.tif"), "\x1c\x01\x03\x00", 8, 2)},
		"TIFF of mixed sizes":  {Unsupported, patched(fixture(t, "files/pages.tif"), tiffWidth, 8, 5)},
		"cut BMP":              {Truncated, bmp[:len(bmp)-20]},
		"compressed BMP":       {Unsupported, patched(bmp, "BM", 30, 1)},
	}
}

// tallJPEG has enough rows for one of them to be allowed a slip.
func tallJPEG(t testing.TB) []byte {
	noise := image.NewGray(image.Rect(0, 0, 200, 400))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var encoded bytes.Buffer
	require.NoError(t, jpeg.Encode(&encoded, noise, nil))
	return encoded.Bytes()
}

func refusals(t testing.TB) map[string]refusal {
	all := refusedDataSets()
	maps.Copy(all, refusedCodestreams(t))
	maps.Copy(all, refusedPictures(t))
	return all
}

func TestRefusalsNameTheCauseInLittleMemory(t *testing.T) {
	require.NoError(t, readAll(t.Context(), uncompressed(nil)), "the file that the others are made from")
	for name, c := range refusals(t) {
		t.Run(name, func(t *testing.T) {
			require.Less(t, allocatedBy(func() { requireRefused(t, c.code, c.data) }), int64(100e6))
			require.NotContains(t, readAll(t.Context(), c.data).Error(), "Secret")
		})
	}
}

func TestUnreadSyntaxIsNamed(t *testing.T) {
	_, err := Open(encapsulated("1.2.840.10008.1.2.4.100", nil, []byte("film")))
	require.ErrorContains(t, err, "1.2.840.10008.1.2.4.100 (MPEG2")
}

func TestReadFileRefusesALongFileUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sparse")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, MaxFileBytes+1))
	require.Less(t, allocatedBy(func() {
		_, err := ReadFile(path)
		require.ErrorContains(t, err, string(TooLarge))
	}), int64(1e6))
}

func TestHarmlessFlawsAreRead(t *testing.T) {
	want := displayAll(t, uncompressed(nil))
	implicitItem := slices.Concat(tagBytes(tag.Rows), []byte{2, 0, 0, 0, 9, 0})
	for name, data := range map[string][]byte{
		"zeros at the end":         append(uncompressed(nil), make([]byte, 64)...),
		"a line end":               append(uncompressed(nil), "\r\n"...),
		"trailing padding":         uncompressed(elements{tag.DataSetTrailingPadding: long("OB", 2, []byte{0, 0})}),
		"the wrong kind of VR":     sound.file(uid.ImplicitVRLittleEndian),
		"a TIFF preamble":          patched(uncompressed(nil), "", 0, []byte("II*\x00")...),
		"rows as UN":               uncompressed(elements{tag.Rows: long("UN", 2, []byte{21, 0})}),
		"empty window":             uncompressed(elements{tag.WindowCenter: text("DS", ""), tag.WindowWidth: text("DS", "  "), tag.VOILUTSequence: delimited("SQ", nil)}),
		"an unknown character set": uncompressed(elements{tag.SpecificCharacterSet: text("CS", "ISO IR 999")}),
		"a private UN sequence":    uncompressed(elements{{Group: 9, Element: 0x1001}: delimited("UN", implicitItem)}),
	} {
		require.Equal(t, want, displayAll(t, data), name)
	}
	tall := tallJPEG(t)
	body := tall[:len(tall)-2]
	require.Equal(t, displayAll(t, tall), displayAll(t, slices.Concat(body, make([]byte, 40), []byte(endOfImage))))
	require.NoError(t, readAll(t.Context(), slices.Concat(body[:len(body)-5], []byte(endOfImage))), "the end of the last block is lost")
}

// BenchmarkRefusal gives the time of each refusal, those of the corpus among them if it is at hand.
func BenchmarkRefusal(b *testing.B) {
	all := refusals(b)
	if os.Getenv("CURRIMAE_SHARED") != "" {
		for name, entry := range corpus(b) {
			if entry.Expect == "refuse" {
				all[name] = refusal{entry.Cause, corpusFile(b, name)}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.Error(b, readAll(b.Context(), all[name].data))
			}
		})
	}
}
