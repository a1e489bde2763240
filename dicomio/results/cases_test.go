package results

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/dicomwrite"
)

const ophthalmicTomography = "1.2.840.10008.5.1.4.1.1.77.1.5.4"

// example is all that Build needs, and the patient's name that must come back.
type example struct {
	header  dicomwrite.Header
	in      Input
	picture Picture
	patient string
}

func chest() example {
	box := image.Rect(250, 100, 1750, 1600)
	return example{
		header: dicomwrite.Header{InstanceUID: "1.2.3.1", SeriesUID: "1.2.3.2", StudyUID: "1.2.3.3", Age: "004Y", Other: map[tag.Tag]string{
			tag.StudyDate: "20260102", tag.StudyTime: "101500", tag.StudyID: "7", tag.AccessionNumber: "A1", tag.IssuerOfPatientID: "Ward",
		}},
		in: Input{
			Model: Model{Name: "ge2", Members: []string{"s1", "s2"}, Precision: "fp32", BundleVersion: "3",
				BundleHash: fmt.Sprintf("%x", "thirty-two bytes of a bundle's ."), SoftwareVersion: "0.1.0"},
			Classes:   []string{"Pneumonia", "Bronchiolitis", "No finding"},
			Frames:    []Frame{{Box: box, Scores: []float32{0.87654324, 1.1754944e-38, 0.00012345679}}},
			PixelHash: "pixels", Time: time.Date(2026, 1, 2, 23, 30, 0, 0, time.UTC),
		},
		picture: Picture{Gray: image.NewGray(image.Rect(0, 0, 768, 653)), Display: image.Pt(2000, 1700)},
		patient: "Phantom^Chest",
	}
}

func (e *example) randomScores(classes, frames int) {
	random, box := rand.New(rand.NewPCG(1, 2)), e.in.Frames[0].Box
	for i := len(e.in.Classes); i < classes; i++ {
		e.in.Classes = append(e.in.Classes, fmt.Sprint("Disease ", i))
	}
	e.in.Frames = nil
	for index := range frames {
		frame := Frame{Index: index, Box: box}
		for range classes {
			frame.Scores = append(frame.Scores, float32(math.Pow(random.Float64(), 4)))
		}
		e.in.Frames = append(e.in.Frames, frame)
	}
}

func (e *example) name(characterSet, stored, want string) {
	e.header.Other[tag.SpecificCharacterSet], e.header.Other[tag.PatientName], e.patient = characterSet, stored, want
}

var variations = map[string]func(e *example){
	"plain": func(*example) {},
	"findings": func(e *example) {
		e.in.Thresholds = map[string]float32{"Pneumonia": 0.87654324, "Bronchiolitis": 0.2}
		e.picture.Attention = []float32{0, 1, 2, 3}
	},
	"multiclass-3d": func(e *example) {
		e.in.Softmax, e.in.Comprehensive3D, e.in.Frames[0].Scores = true, true, []float32{0, 1, 0}
	},
	"coded": func(e *example) {
		e.in.Thresholds = map[string]float32{"Pneumonia": 0.5, "Bronchiolitis": 0}
		e.in.Codes = map[string]Code{
			"Pneumonia":     {"RADLEX", "RID5350", "pneumonia"},
			"Bronchiolitis": {"SCT", "12345678901000119108", "A concept of an extension"},
		}
	},
	"forty": func(e *example) {
		e.in.Classes = []string{"Épanchement pleural", "肺炎", "Пневмония", "a\\b\nc",
			"Überblähung beider Lungen mit abgeflachten Zwerchfellkuppeln und verbreiterten Interkostalräumen"}
		e.in.Thresholds = map[string]float32{"肺炎": 0, e.in.Classes[4]: 0, "Disease 9": 0.9}
		e.randomScores(40, 1)
	},
	"volume": func(e *example) {
		e.header.SOPClass, e.header.Modality, e.header.BodyPart = ophthalmicTomography, "OPT", "EYE"
		e.header.Other[tag.NumberOfFrames], e.header.Other[tag.ImageLaterality] = "500", "L"
		e.in.Classes, e.in.Softmax = []string{"CNV", "DME", "DRUSEN", "NORMAL"}, true
		e.randomScores(4, 500)
	},
	"declined": func(e *example) { e.in.NotScored = "the body part is not one that the model accepts (CHEST)" },
	"unreadable": func(e *example) {
		e.in, e.picture = Input{NotScored: "the pixels cannot be read", Time: e.in.Time}, Picture{}
	},
	"bare": func(e *example) {
		e.header.Without = append([]tag.Tag{tag.SpecificCharacterSet, tag.BodyPartExamined, tag.PatientOrientation}, alwaysCopied...)
		e.patient = ""
	},
	"latin-1": func(e *example) { e.name("ISO_IR 100", "Buc^J\xe9r\xf4me", "Buc^Jérôme") },
	"japanese": func(e *example) {
		e.name(`\ISO 2022 IR 87`, "Yamamoto^Tarou=\x1b$B;3K\\\x1b(B^\x1b$BB@O:\x1b(B", "Yamamoto^Tarou=山本^太郎")
	},
}

func varied(name string) example {
	e := chest()
	variations[name](&e)
	return e
}

func (e example) file(t testing.TB) []byte {
	file, err := e.header.Radiograph(dicomwrite.Monochrome2, image.NewGray(image.Rect(0, 0, 8, 8)))
	require.NoError(t, err)
	return file
}

func (e example) build(t testing.TB) (report, capture Object) { return e.buildFrom(t, e.file(t)) }

func (e example) buildFrom(t testing.TB, file []byte) (report, capture Object) {
	source, err := ReadSource(file)
	require.NoError(t, err)
	report, capture, err = Build(source, e.in, e.picture)
	require.NoError(t, err)
	return report, capture
}

func BenchmarkBothObjects(b *testing.B) {
	for _, name := range []string{"plain", "findings", "forty", "volume"} {
		b.Run(name, func(b *testing.B) {
			e := varied(name)
			file := e.file(b)
			b.ReportAllocs()
			for b.Loop() {
				e.buildFrom(b, file)
			}
		})
	}
}
