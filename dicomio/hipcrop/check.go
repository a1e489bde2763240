package hipcrop

import (
	"math"
	"slices"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/landmarks"
)

// A radiograph's pixel is at least MinSpacing millimetres wide, and less than MaxSpacing, which is the value
// that converters write when they know none.
const (
	MinSpacing = 0.02
	MaxSpacing = 1.0
)

// In millimetres. An adult's femoral head is about 50 across, and the two lie about 180 apart.
const minHead, maxCrossing = 10, 40

// check refuses landmarks that cannot be those of an image of some extent in millimetres. Points away from the
// joint may lie outside, as the femur's shaft often does.
func check(pelvis *landmarks.Pelvis, extent landmarks.Point, cropped float64) error {
	for index, hip := range pelvis {
		side, head := landmarks.Sides[index], hip.Head()
		for _, p := range slices.Concat(head, hip.JointSpace()) {
			if p.X < 0 || p.Y < 0 || p.X > extent.X || p.Y > extent.Y {
				return fault.New(fault.BadLandmarks, "the %s hip's joint has a landmark at (%.1f, %.1f), outside the image of %.1f x %.1f mm: "+
					"the points must be this image's, in millimetres", side, p.X, p.Y, extent.X, extent.Y)
			}
		}
		var width float64
		for i, p := range head {
			for _, q := range head[:i] {
				width = max(width, math.Hypot(p.X-q.X, p.Y-q.Y))
			}
		}
		if width < minHead || width > cropped {
			return fault.New(fault.BadLandmarks, "the landmarks make the %s femoral head %.1f mm wide, where %d to %.1f are possible: "+
				"the points must be in millimetres", side, width, minHead, cropped)
		}
	}
	// Both crops would face the other way than those that the model knows.
	if pelvis[0].Centre().X > pelvis[1].Centre().X+maxCrossing {
		return fault.New(fault.BadLandmarks, "the right hip's landmarks (the first 80) lie on the right of the image: the image is flipped, or the sides are swapped")
	}
	return nil
}
