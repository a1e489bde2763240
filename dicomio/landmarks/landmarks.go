// Package landmarks reads the points that BoneFinder places on a radiograph of the pelvis.
package landmarks

// Side is one of the patient's hips. It is empty where a whole image is meant.
type Side string

// The sides. The right hip lies on the left of the image.
const (
	Right Side = "right"
	Left  Side = "left"
)

// Sides is the order of the hips in a Pelvis, and in every list of inputs, samples and results.
var Sides = [2]Side{Right, Left}

// Point is a position from the top left corner of an image.
type Point struct{ X, Y float64 }

// PerHip is the number of points on each side.
const PerHip = 80

// Hip is the points of one side.
type Hip [PerHip]Point

// Pelvis is the points of both sides, in millimetres.
type Pelvis [len(Sides)]Hip

// Head is the outline of the femoral head, from its lateral end.
func (h *Hip) Head() []Point { return h[18:28:28] }

// Centre is the mean of the Head, which lies above and medial to the centre of its ball.
func (h *Hip) Centre() (centre Point) {
	for _, p := range h.Head() {
		centre.X, centre.Y = centre.X+p.X, centre.Y+p.Y
	}
	count := float64(len(h.Head()))
	return Point{centre.X / count, centre.Y / count}
}

// JointSpace is the polygon that runs along the head to the teardrop, and back along the acetabular roof.
func (h *Hip) JointSpace() []Point {
	return append(h[18:27:27], h[75], h[74], h[73], h[72], h[71], h[69])
}
