package results

import (
	"bytes"
	"image"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/dicomwrite"
)

func TestUIDsChangeWithWhatAResultSays(t *testing.T) {
	uids := func(change func(*example)) []string {
		e := chest()
		change(&e)
		report, capture := e.build(t)
		return []string{report.SOPInstanceUID, report.SeriesUID, capture.SOPInstanceUID, capture.SeriesUID}
	}
	same := func(*example) {}
	assert.Equal(t, uids(same), uids(func(e *example) {
		e.in.Time, e.in.Model.SoftwareVersion, e.in.Model.BundleVersion = e.in.Time.Add(time.Hour), "9", "9"
		e.in.Frames[0].Scores[0] += 1e-6
		e.in.Thresholds, e.header.PatientName = map[string]float32{}, "Phantom^Chest^^^"
	}))
	seen := map[string]bool{}
	for i, change := range []func(*example){
		same,
		func(e *example) { e.header.PatientID = "other" },
		func(e *example) { e.header.PatientName = "Other" },
		func(e *example) { e.header.StudyUID += "1" },
		func(e *example) { e.header.InstanceUID += "1" },
		func(e *example) { e.in.PixelHash = "other" },
		func(e *example) { e.in.Model.BundleHash = "other" },
		func(e *example) { e.in.Model.Name = "other" },
		func(e *example) { e.in.Model.Precision = "int8" },
		func(e *example) { e.in.Thresholds = map[string]float32{"Pneumonia": 0.5} },
		func(e *example) { e.in.Thresholds = map[string]float32{"Pneumonia": 0.50000006} },
		func(e *example) { e.in.Codes = map[string]Code{"Pneumonia": {"SCT", "233604007", "Pneumonia"}} },
		func(e *example) { e.in.NotScored = "a knee" },
	} {
		for _, uid := range uids(change) {
			assert.Regexp(t, `^2\.25\.[1-9][0-9]{0,38}$`, uid)
			assert.False(t, seen[uid], i)
			seen[uid] = true
		}
	}
}

func TestOnlyImagesAreAnswered(t *testing.T) {
	const storage = "1.2.840.10008.5.1.4.1.1."
	for class, want := range map[string]string{
		storage + "1": "", storage + "1.1.1": "", storage + "2.1": "", storage + "6.2": "", ophthalmicTomography: "", "1.2.999": "",
		storage + "7": SecondaryCapture, storage + "7.4": SecondaryCapture,
		storage + "88.22": NotAnImage, storage + "88.59": NotAnImage, storage + "11.1": NotAnImage,
		storage + "104.1": NotAnImage, storage + "66.4": NotAnImage, storage + "481.2": NotAnImage, storage + "9.1.1": NotAnImage,
	} {
		source, err := ReadSource(example{header: dicomwrite.Header{SOPClass: class}}.file(t))
		require.NoError(t, err)
		assert.Equal(t, want, source.Ignored(), class)
	}
}

func TestASourceNeedsItsUIDsButNotItsPixels(t *testing.T) {
	e := varied("unreadable")
	file := e.file(t)
	whole, _ := e.build(t)
	for _, end := range []int{len(file) - 10, bytes.Index(file, []byte("\xe0\x7f\x10\x00"))} {
		cut, _ := e.buildFrom(t, file[:end])
		assert.Equal(t, whole, cut)
	}
	start, _, _ := bytes.Cut(file, []byte("Phantom"))
	_, err := ReadSource(start)
	assert.ErrorContains(t, err, "truncated")
	for _, needed := range []tag.Tag{tag.SOPClassUID, tag.SOPInstanceUID, tag.StudyInstanceUID, tag.SeriesInstanceUID} {
		for _, value := range []string{"", "Secret\n1"} {
			_, err := ReadSource(example{header: dicomwrite.Header{Other: map[tag.Tag]string{needed: value}}}.file(t))
			require.ErrorContains(t, err, needed.String())
			assert.NotContains(t, err.Error(), "Secret")
		}
	}
}

func TestTextThatCannotBeDecodedKeepsItsBytes(t *testing.T) {
	e := varied("forty")
	e.name("", "\xc8\xab^\xb1\xe6\xb5\xbf ", "")
	report, capture := e.build(t)
	for _, object := range []Object{report, capture} {
		assert.True(t, bytes.Contains(object.Content, []byte("\xc8\xab^\xb1\xe6\xb5\xbf")))
		assert.False(t, bytes.Contains(object.Content, []byte(dicomwrite.UTF8)))
	}
	assert.False(t, bytes.Contains(report.Content, []byte("肺炎")))
}

func TestTextThatOutgrowsItsElementInUTF8IsCut(t *testing.T) {
	for _, copied := range []tag.Tag{tag.PatientName, tag.StudyDescription, tag.BodyPartExamined} {
		e := varied("latin-1")
		e.header.Other[copied] = "x" + strings.Repeat("\xe9", 40000)
		_, capture := e.build(t)
		answer, err := ReadSource(capture.Content)
		require.NoError(t, err)
		assert.Equal(t, "x"+strings.Repeat("é", 32766), answer.set.Text(copied))
	}
}

func TestTheTimeIsInTheZoneOfTheSource(t *testing.T) {
	e := chest()
	e.header.Other[tag.TimezoneOffsetFromUTC] = "+0900"
	report, _ := e.build(t)
	assert.Regexp(t, "(?s)20260103.*083000.*[+]0900", string(report.Content))
}

func TestAVolumeIsAsNormalAsItsLeastNormalFrame(t *testing.T) {
	in := Input{Classes: []string{"CNV", "DME", "NORMAL"}, Frames: []Frame{
		{Index: 0, Scores: []float32{0, 0, 1}}, {Index: 1, Scores: []float32{0.1, 0.3, 0.6}}, {Index: 2, Scores: []float32{0.35, 0, 0.65}},
	}}
	assert.Equal(t, []Score{{"CNV", 0.35, 2, false, false}, {"DME", 0.3, 1, false, false}, {"NORMAL", 0.6, 1, true, false}}, in.Combine())
	assert.Equal(t, 2, in.ShownFrame())
	in.Thresholds = map[string]float32{"DME": 0.3, "NORMAL": 0.9}
	assert.Equal(t, 1, in.ShownFrame())
	assert.False(t, in.Combine()[2].Finding)
}

func TestEveryScoreFitsADecimalString(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		score := math.Float32frombits(random.Uint32N(math.Float32bits(1) + 1))
		back, err := strconv.ParseFloat(decimal(score), 32)
		require.True(t, err == nil && float32(back) == score && len(decimal(score)) <= 16, score)
	}
}

func TestInputThatCannotBeRightIsRefused(t *testing.T) {
	for want, change := range map[string]func(*example){
		"not from 0 to 1":    func(e *example) { e.in.Frames[0].Scores[1] = float32(math.NaN()) },
		"3 scores for 2":     func(e *example) { e.in.Classes = e.in.Classes[:2] },
		"or the reason":      func(e *example) { e.in.Frames = nil },
		"hash of the pixels": func(e *example) { e.in.PixelHash = "" },
		"needs a value":      func(e *example) { e.in.Codes = map[string]Code{"Pneumonia": {Scheme: "SCT"}} },
		"scored box":         func(e *example) { e.picture.Display = image.Pt(768, 653) },
		"square grid":        func(e *example) { e.picture.Attention = make([]float32, 5) },
	} {
		e := chest()
		change(&e)
		source, err := ReadSource(e.file(t))
		require.NoError(t, err)
		_, _, err = Build(source, e.in, e.picture)
		assert.ErrorContains(t, err, want)
	}
}

func shown(t *testing.T, e example) *image.RGBA {
	_, capture := e.build(t)
	file, err := dicomio.Open(capture.Content)
	require.NoError(t, err)
	picture, err := file.Display(t.Context(), 0)
	require.NoError(t, err)
	return picture.(*image.RGBA)
}

func flat(size image.Point, level uint8) Picture {
	return Picture{Display: size, Gray: &image.Gray{Pix: bytes.Repeat([]byte{level}, size.X*size.Y), Stride: size.X, Rect: image.Rectangle{Max: size}}}
}

func TestTheCaptureShowsTheWholeImageAndTintsOnlyTheBox(t *testing.T) {
	e := chest()
	e.picture, e.in.Frames[0].Box = flat(image.Pt(64, 64), 99), image.Rect(8, 16, 40, 48)
	e.picture.Attention = []float32{1, 1, 1, 0}
	picture := shown(t, e)
	at := func(x, y int) colour { return colour(picture.Pix[picture.PixOffset(x, bannerHeight+y):]) }
	for _, p := range []image.Point{{0, 0}, {511, 511}, {63, 200}, {320, 200}, {200, 127}, {200, 384}, {310, 370}} {
		assert.Equal(t, colour{99, 99, 99}, at(p.X, p.Y), p)
	}
	assert.Equal(t, []colour{boxInk, boxInk}, []colour{at(64, 128), at(319, 383)})
	assert.Greater(t, at(70, 135)[0], uint8(150))
}

// Canvases are reused, and so a pixel that is not painted would show another patient's image.
func TestACaptureHoldsNothingOfAnEarlierOneOrOfThePatient(t *testing.T) {
	for _, size := range []image.Point{{1, 900}, {900, 1}, {301, 700}, {}} {
		r, picture := &result{Input: varied("declined").in}, flat(size, 99)
		if size.X == 0 {
			picture = Picture{}
		}
		fresh, used := &canvas{}, &canvas{pix: bytes.Repeat([]byte{1}, 4<<20)}
		require.NoError(t, r.draw(fresh, picture, false))
		require.NoError(t, r.draw(used, picture, false))
		assert.True(t, bytes.Equal(fresh.pix, used.pix), size)
	}
	assert.True(t, bytes.Equal(shown(t, chest()).Pix, shown(t, varied("japanese")).Pix))
}

func TestConcurrentBuildsAgree(t *testing.T) {
	e := varied("forty")
	source, err := ReadSource(e.file(t))
	require.NoError(t, err)
	var group sync.WaitGroup
	var captures [4]Object
	for i := range captures {
		group.Go(func() { _, captures[i], _ = Build(source, e.in, e.picture) })
	}
	group.Wait()
	_, want := e.build(t)
	for _, capture := range captures {
		assert.True(t, bytes.Equal(want.Content, capture.Content))
	}
}

func FuzzAnySourceIsAnsweredOrRefused(f *testing.F) {
	f.Add(varied("japanese").file(f))
	in := varied("unreadable").in
	f.Fuzz(func(t *testing.T, content []byte) {
		source, err := ReadSource(content)
		if err != nil || source.Ignored() != "" {
			return
		}
		report, _, err := Build(source, in, Picture{})
		require.NoError(t, err)
		back, err := ReadSource(report.Content)
		require.NoError(t, err)
		require.True(t, back.Own() && back.StudyUID == source.StudyUID)
	})
}
