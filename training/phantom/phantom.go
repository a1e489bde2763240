// Package phantom draws radiographs of chests and pelvises by formula, for demonstrations and tests. They are not anatomy.
package phantom

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Findings are what a phantom shows.
type Findings struct {
	Opacity, LargeHeart bool
}

// ellipse is a soft-edged shape, in shares of the picture's side.
type ellipse struct{ x, y, halfWidth, halfHeight float64 }

// cover is 1 well inside the ellipse and falls to 0 across its edge.
func (e ellipse) cover(x, y float64) float64 {
	distance := math.Hypot((x-e.x)/e.halfWidth, (y-e.y)/e.halfHeight)
	return min(max((1.1-distance)/0.2, 0), 1)
}

// Draw returns a square phantom, whose build, exposure and noise come from rng.
func Draw(side int, findings Findings, rng *rand.Rand) *image.Gray {
	near := func(centre, spread float64) float64 { return centre + spread*(2*rng.Float64()-1) }
	middle, exposure, ribPhase := near(0.5, 0.03), near(1, 0.1), near(0, math.Pi)
	body := ellipse{middle, 0.6, near(0.46, 0.02), 0.62}
	right := ellipse{middle - 0.2, 0.47, near(0.15, 0.01), near(0.3, 0.03)}
	left := ellipse{middle + 0.2, 0.47, right.halfWidth, right.halfHeight}
	heart := ellipse{middle + 0.04, 0.63, near(0.12, 0.015), 0.13}
	if findings.LargeHeart {
		heart.halfWidth, heart.halfHeight = near(0.22, 0.02), 0.16
	}
	opacity := ellipse{[]float64{right.x, left.x}[rng.IntN(2)], near(0.36, 0.05), near(0.13, 0.02), near(0.12, 0.02)}

	img := image.NewGray(image.Rect(0, 0, side, side))
	for i := range img.Pix {
		x, y := (float64(i%side)+0.5)/float64(side), (float64(i/side)+0.5)/float64(side)
		air := max(right.cover(x, y), left.cover(x, y)) * (1 - heart.cover(x, y))
		if findings.Opacity {
			air *= 1 - 0.8*opacity.cover(x, y)
		}
		ribs := math.Sin(60*(y-0.8*(x-middle)*(x-middle)) + ribPhase)
		level := exposure * (0.06 + body.cover(x, y)*(0.66-air*(0.48-0.06*ribs)))
		img.Pix[i] = uint8(min(max(255*level+5*rng.NormFloat64(), 0), 255))
	}
	return img
}

// numbered is the same phantom every time. Consecutive numbers go through the combinations of findings.
func numbered(side, number int) (*image.Gray, Findings) {
	findings := Findings{Opacity: number&1 != 0, LargeHeart: number&2 != 0}
	return Draw(side, findings, rand.New(rand.NewPCG(uint64(number), 0))), findings
}

// Series returns count phantoms.
func Series(side, count int) []*image.Gray {
	images := make([]*image.Gray, count)
	for number := range images {
		images[number], _ = numbered(side, number)
	}
	return images
}

// WriteSet writes count phantoms under dir as PNG files, two for each patient, and their labels as train.csv.
func WriteSet(dir string, side, count int) error {
	if err := os.MkdirAll(filepath.Join(dir, "images"), 0o755); err != nil {
		return err
	}
	flag := map[bool]int{true: 1}
	labels := []byte("path,patient,opacity,large_heart\n")
	for number := range count {
		img, findings := numbered(side, number)
		var file bytes.Buffer
		if err := png.Encode(&file, img); err != nil {
			return err
		}
		path := fmt.Sprintf("images/%04d.png", number)
		if err := os.WriteFile(filepath.Join(dir, path), file.Bytes(), 0o644); err != nil {
			return err
		}
		labels = fmt.Appendf(labels, "%s,p%d,%d,%d\n", path, number/2, flag[findings.Opacity], flag[findings.LargeHeart])
	}
	return os.WriteFile(filepath.Join(dir, "train.csv"), labels, 0o644)
}
