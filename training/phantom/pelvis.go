package phantom

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/suyashkumar/dicom/pkg/tag"
	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/landmarks"
)

// The field of a pelvis, and the error of its landmarks as a whole and one by one, in millimetres.
const (
	fieldWidth, fieldHeight = 300, 140
	hipError, pointError    = 1.0, 0.5
)

// grades is drawn from evenly. A third of it is osteoarthritis.
var grades = []int{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 4}

// Pelvis is a drawn radiograph of both hips, whose joint spaces narrow with their grades.
type Pelvis struct {
	Image *image.Gray
	// Spacing is the width of a pixel in millimetres.
	Spacing   float64
	Landmarks landmarks.Pelvis
	// Grades are Kellgren-Lawrence grades, in the order of landmarks.Sides.
	Grades [2]int
}

// shadow is gas or a fold of soft tissue.
type shadow struct {
	point
	radius, density float64
}

// NewPelvis returns the same pelvis for the same number. Build, pose, exposure, shadows and noise vary with it.
func NewPelvis(number int) Pelvis {
	rng := rand.New(rand.NewPCG(uint64(number), 1))
	p := Pelvis{Spacing: []float64{0.4, 0.5, 0.625}[rng.IntN(3)]}
	middle := point{X: fieldWidth/2 + between(rng, -8, 8), Y: fieldHeight/2 + between(rng, -10, 10)}
	sin, cos := math.Sincos(between(rng, -0.08, 0.08))
	toHead, radius := between(rng, 78, 94), between(rng, 21, 28)
	var hips [2]hip
	for side, outwards := range []float64{-1, 1} {
		p.Grades[side] = grades[rng.IntN(len(grades))]
		hips[side] = newHip(p.Grades[side], radius+between(rng, -0.7, 0.7), rng)
		missed := point{X: hipError * rng.NormFloat64(), Y: hipError * rng.NormFloat64()}
		for i, q := range hips[side].landmarks() {
			x, y := outwards*(toHead-q.X)+missed.X+pointError*rng.NormFloat64(), q.Y+missed.Y+pointError*rng.NormFloat64()
			p.Landmarks[side][i] = point{X: math.Round(1000*(middle.X+cos*x-sin*y)) / 1000, Y: math.Round(1000*(middle.Y+sin*x+cos*y)) / 1000}
		}
	}
	shadows := make([]shadow, 8)
	for i := range shadows {
		shadows[i] = shadow{point{X: between(rng, -130, 130), Y: between(rng, -60, 50)}, between(rng, 8, 35), between(rng, -0.1, 0.1)}
	}
	bone, tissue, exposure, noise := between(rng, 0.7, 1.2), between(rng, 0.1, 0.35), between(rng, 0.8, 1.15), between(rng, 2, 8)

	width, height := int(math.Round(fieldWidth/p.Spacing)), int(math.Round(fieldHeight/p.Spacing))
	p.Image = image.NewGray(image.Rect(0, 0, width, height))
	for i := range p.Image.Pix {
		across, down := (float64(i%width)+0.5)*p.Spacing-middle.X, (float64(i/width)+0.5)*p.Spacing-middle.Y
		x, y := cos*across+sin*down, cos*down-sin*across
		h := &hips[0]
		if x > 0 {
			h = &hips[1]
		}
		level := 0.05 + tissue*(1-x*x/(170*170)) + bone*h.density(point{X: toHead - math.Abs(x), Y: y})
		for _, s := range shadows {
			if near := 1 - ((x-s.X)*(x-s.X)+(y-s.Y)*(y-s.Y))/(s.radius*s.radius); near > 0 {
				level += s.density * near
			}
		}
		p.Image.Pix[i] = uint8(min(max(255*exposure*level+noise*rng.NormFloat64(), 0), 255))
	}
	return p
}

// Header describes the pelvis as a radiograph.
func (p Pelvis) Header() dicomwrite.Header {
	return dicomwrite.Header{PatientName: "Phantom^Pelvis", BodyPart: "PELVIS", View: "AP",
		Other: map[tag.Tag]string{tag.PixelSpacing: fmt.Sprintf(`%v\%[1]v`, p.Spacing)}}
}

// Mirrored is the pelvis flipped from side to side, so that its hips change places.
func (p Pelvis) Mirrored() Pelvis {
	p.Image = &image.Gray{Pix: slices.Clone(p.Image.Pix), Stride: p.Image.Stride, Rect: p.Image.Rect}
	for row := range slices.Chunk(p.Image.Pix, p.Image.Stride) {
		slices.Reverse(row)
	}
	slices.Reverse(p.Grades[:])
	slices.Reverse(p.Landmarks[:])
	for side, hip := range p.Landmarks {
		for i, q := range hip {
			p.Landmarks[side][i].X = float64(p.Image.Rect.Dx())*p.Spacing - q.X
		}
	}
	return p
}

// WriteCHECK writes one pelvis for each of some patients into a new or empty folder, in the CHECK layout.
// Of every five patients, three are for training, one for validation and one for testing.
func WriteCHECK(dir string, patients int) error {
	const visit = "T00"
	parts := []string{"train", "train", "train", "val", "test"}
	if patients < len(parts) || patients > 100_000 {
		return fmt.Errorf("the number of patients must be from %d to 100000", len(parts))
	}
	if present, _ := os.ReadDir(dir); len(present) > 0 {
		return fmt.Errorf("%s is not empty, so no phantoms are written there", dir)
	}
	images, points := filepath.Join(dir, "images", visit), filepath.Join(dir, "pointfiles", visit)
	if err := errors.Join(os.MkdirAll(images, 0o755), os.MkdirAll(points, 0o755)); err != nil {
		return err
	}
	graded := make([][2]int, patients)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for number := range patients {
		group.Go(func() error {
			p, name := NewPelvis(number), fmt.Sprintf("%07d_%s_APO.dcm", number, visit)
			graded[number] = p.Grades
			file, err := p.Header().Radiograph([]dicomwrite.Polarity{dicomwrite.Monochrome1, dicomwrite.Monochrome2}[number%2], p.Image)
			return errors.Join(err, os.WriteFile(filepath.Join(images, name), file, 0o644), os.WriteFile(filepath.Join(points, name+".pts"), p.Landmarks.Encode(), 0o644))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var split []byte
	targets := map[string]map[string]int{}
	for number, both := range graded {
		split = fmt.Appendf(split, "CHECK-%07d,%s\n", number, parts[number%len(parts)])
		for side, grade := range both {
			targets[fmt.Sprintf("CHECK-%07d/%s/%s", number, visit, landmarks.Sides[side])] = map[string]int{"kellgren": grade}
		}
	}
	text, err := json.Marshal(targets, json.Deterministic(true))
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "train_test_val_split.txt"), split, 0o644), os.WriteFile(filepath.Join(dir, "targets.json"), text, 0o644))
}
