package explain

import (
	"image"
	"image/color"
	"math"
	"slices"

	"golang.org/x/image/draw"

	"github.com/currimae/currimae/dicomio/heatmap"
	"github.com/currimae/currimae/training/dataset"
)

// hot is the level from which a pixel of a map counts as marked: half of the peak.
const hot = 128

var boxColour = color.RGBA{G: 230, B: 120, A: 255}

// Overlap compares a map with the union of a finding's boxes, within the crop that the model saw.
type Overlap struct {
	// IoU is intersection over union for the pixels that reach half of the map's peak.
	IoU float64 `json:"iou"`
	// PeakInBox is 1 or 0.
	PeakInBox float64 `json:"peak_in_box"`
	// HeatInBox is the share of the map's sum that lies in the boxes. An even map would have BoxArea, which is their
	// share of the crop.
	HeatInBox float64 `json:"heat_in_box"`
	BoxArea   float64 `json:"box_area"`
}

// inPanel places a box on the panel that shows crop, a part of an image of the given size.
func inPanel(box dataset.Box, size image.Point, crop image.Rectangle) image.Rectangle {
	x := func(share float64) int {
		return int(math.Round((share*float64(size.X) - float64(crop.Min.X)) * panelSide / float64(crop.Dx())))
	}
	y := func(share float64) int {
		return int(math.Round((share*float64(size.Y) - float64(crop.Min.Y)) * panelSide / float64(crop.Dy())))
	}
	return image.Rect(x(box.Left), y(box.Top), x(box.Right), y(box.Bottom))
}

func overlapOf(heat heatmap.Map, boxes []image.Rectangle) (o Overlap) {
	var both, either, total float64
	var peak uint8
	heat.Enlarge(panelBounds.Size(), func(y int, levels []uint8) {
		for x, level := range levels {
			var inside float64
			if slices.ContainsFunc(boxes, image.Pt(x, y).In) {
				inside = 1
			}
			if level > peak {
				peak, o.PeakInBox = level, inside
			}
			if level >= hot {
				both, either = both+inside, either+1
			} else {
				either += inside
			}
			total, o.HeatInBox, o.BoxArea = total+float64(level), o.HeatInBox+inside*float64(level), o.BoxArea+inside
		}
	})
	o.IoU, o.HeatInBox, o.BoxArea = both/max(either, 1), o.HeatInBox/max(total, 1), o.BoxArea/(panelSide*panelSide)
	return o
}

func meanOverlap(all []Overlap) (mean Overlap) {
	n := float64(len(all))
	for _, o := range all {
		mean = Overlap{mean.IoU + o.IoU/n, mean.PeakInBox + o.PeakInBox/n, mean.HeatInBox + o.HeatInBox/n, mean.BoxArea + o.BoxArea/n}
	}
	return mean
}

func outline(picture *image.RGBA, box image.Rectangle) {
	inner, outer := box.Inset(1), box.Inset(-1)
	for _, edge := range []image.Rectangle{
		{outer.Min, image.Pt(outer.Max.X, inner.Min.Y)}, {outer.Min, image.Pt(inner.Min.X, outer.Max.Y)},
		{image.Pt(outer.Min.X, inner.Max.Y), outer.Max}, {image.Pt(inner.Max.X, outer.Min.Y), outer.Max},
	} {
		draw.Draw(picture, edge, image.NewUniform(boxColour), image.Point{}, draw.Src)
	}
}
