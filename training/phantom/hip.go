package phantom

import (
	"math"
	"math/rand/v2"

	"github.com/currimae/currimae/dicomio/landmarks"
)

type point = landmarks.Point

// jointSpaces is the mean width of the joint space at each Kellgren-Lawrence grade, in millimetres.
var jointSpaces = [...]float64{4.7, 4.0, 2.7, 1.7, 0.9}

// hip is one side in millimetres, with the centre of the femoral head at zero, x towards the midline and y down.
type hip struct {
	radius, jointSpace float64
	// rim is the angle from the top, in degrees, at which the roof ends on the outside.
	rim float64
	// sclerosis is the density of the roof's edge, and spur the radius of an osteophyte on its rim.
	sclerosis, spur float64
	// The neck runs from the head to trochanter, and the shaft from there to shaft.
	trochanter, shaft point
	// rimEnd is the outer corner of the roof.
	rimEnd point
}

func between(rng *rand.Rand, low, high float64) float64 { return low + (high-low)*rng.Float64() }

func polar(radius, degreesFromTop float64) point {
	sin, cos := math.Sincos(degreesFromTop * math.Pi / 180)
	return point{X: radius * sin, Y: -radius * cos}
}

// newHip draws every sign with so much scatter that neighbouring grades overlap.
func newHip(grade int, radius float64, rng *rand.Rand) hip {
	h := hip{
		radius: radius, jointSpace: max(jointSpaces[grade]+0.4*rng.NormFloat64(), 0.3), rim: between(rng, -42, -24),
		sclerosis: between(rng, 0.08, 0.2) + 0.012*float64(grade), spur: between(rng, 0, 2+0.5*float64(grade)),
		trochanter: polar(between(rng, 1.9, 2.3)*radius, between(rng, -138, -118)),
	}
	h.shaft = point{X: h.trochanter.X + between(rng, -6, 16), Y: h.trochanter.Y + 90}
	h.rimEnd = polar(h.socket()+2, h.rim)
	return h
}

func (h hip) socket() float64 { return h.radius + h.jointSpace }

// inside is 1 well within a shape and 0 well outside it, given the distance outside its edge.
func inside(distance, blur float64) float64 { return min(max(0.5-distance/blur, 0), 1) }

func length(x, y float64) float64 { return math.Sqrt(x*x + y*y) }

// toSegment is the distance from p to the line between a and b.
func toSegment(p, a, b point) float64 {
	x, y, dx, dy := p.X-a.X, p.Y-a.Y, b.X-a.X, b.Y-a.Y
	along := min(max((x*dx+y*dy)/(dx*dx+dy*dy), 0), 1)
	return length(x-along*dx, y-along*dy)
}

// density is how much bone lies over a point.
func (h hip) density(p point) float64 {
	const edge = 0.9
	fromHead := length(p.X, p.Y)
	neck, shaft := toSegment(p, point{}, h.trochanter)-0.66*h.radius, toSegment(p, h.trochanter, h.shaft)-0.62*h.radius
	outsideFemur := min(fromHead-h.radius, neck, shaft, length(p.X-h.trochanter.X+7, p.Y-h.trochanter.Y+9)-0.68*h.radius)
	femur := inside(outsideFemur, edge) * (0.2 + 0.07*inside(outsideFemur+7, 12))

	// The ilium widens upwards from the rim, and the pelvic inlet bounds it on the inside.
	ilium := inside(max(h.rimEnd.X-p.X+0.35*min(p.Y-h.rimEnd.Y+12, 0), p.Y-h.rimEnd.Y-1.1*(p.X-h.rimEnd.X)), edge)
	inlet := inside(length(p.X-h.radius-68, 0.95*(p.Y+32))-54, 2)
	ischium := inside(math.Abs(length(p.X-h.radius-24, p.Y-48)-24)-8, edge)
	body := max(ilium*inside(p.Y-30, 8), ischium, inside(length(p.X-h.rimEnd.X+1, p.Y-h.rimEnd.Y)-h.spur, edge))
	pelvis := body * (1 - inlet) * (1 - inside(fromHead-h.socket(), edge))
	roof := pelvis * inside(fromHead-h.socket()-3.5, 3) * inside(p.Y+0.45*h.radius, 10)
	backWall := inside(fromHead-h.socket(), edge) * inside(h.rimEnd.X-p.X+0.45*(p.Y-h.rimEnd.Y), 3)
	teardrop := inside(math.Abs(length(2.6*(p.X-h.radius-10), p.Y-10)-11)-2, 3)
	return femur + 0.24*pelvis + h.sclerosis*roof + 0.06*backWall + 0.08*teardrop
}

// landmarks numbers the outlines as BoneFinder does. Only those of the head and the roof follow the drawing closely.
func (h hip) landmarks() (points landmarks.Hip) {
	arc := func(first, last int, centre point, radius, from, to float64) {
		for i := first; i <= last; i++ {
			p := polar(radius, from+(to-from)*float64(i-first)/float64(last-first))
			points[i] = point{X: centre.X + p.X, Y: centre.Y + p.Y}
		}
	}
	line := func(first, last int, a, b point) {
		for i := first; i <= last; i++ {
			share := float64(i-first) / float64(last-first)
			points[i] = point{X: a.X + share*(b.X-a.X), Y: a.Y + share*(b.Y-a.Y)}
		}
	}
	trochanter, foramen := point{X: h.trochanter.X - 7, Y: h.trochanter.Y - 9}, point{X: h.radius + 24, Y: 48}
	arc(6, 12, trochanter, 0.68*h.radius, -110, 10)
	arc(18, 27, point{}, h.radius, -45, 125)
	line(0, 6, point{X: h.shaft.X - 0.62*h.radius, Y: h.shaft.Y - 30}, points[6])
	line(12, 18, points[12], points[18])
	line(27, 34, points[27], point{X: h.shaft.X + 0.62*h.radius, Y: h.shaft.Y - 30})
	arc(35, 39, trochanter, 0.4*h.radius, -90, 60)
	line(40, 44, h.rimEnd, polar(h.radius, 170))
	arc(45, 59, foramen, 32, 270, 60)
	arc(60, 66, foramen, 16, 0, 308)
	line(67, 69, point{X: h.rimEnd.X - 4, Y: h.rimEnd.Y - 24}, h.rimEnd)
	arc(70, 74, point{}, h.socket(), h.rim+3, 45)
	arc(75, 79, point{X: h.radius + 10, Y: 8}, 7, 330, 60)
	return points
}
