package hip

import (
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"

	xdraw "golang.org/x/image/draw"

	"github.com/currimae/currimae/dicomio"
)

const panelSide = 512

var (
	regionColour   = color.NRGBA{0, 200, 255, 90}
	landmarkColour = color.NRGBA{255, 220, 0, 255}
	hiddenColour   = color.NRGBA{230, 50, 50, 110}
)

// Picture has a row for each of the hips that File.Hips gave: the joint space in blue with its landmarks in yellow,
// one draw of the mask in red over that, and what the autoencoder is then given.
func Picture(hips []dicomio.Input, masking Masking, rng *rand.Rand) *image.RGBA {
	size := hips[0].Pixels.Rect.Dx()
	zoom := max(panelSide/size, 1)
	sheet := image.NewRGBA(image.Rect(0, 0, 3*zoom*size, len(hips)*zoom*size))
	for row, hip := range hips {
		region := Region(hip.Landmarks, size)
		hidden := masking.Draw(region, rng)
		marked := image.NewRGBA(hip.Pixels.Rect)
		draw.Draw(marked, marked.Rect, hip.Pixels, image.Point{}, draw.Src)
		draw.DrawMask(marked, marked.Rect, image.NewUniform(regionColour), image.Point{}, (*image.Alpha)(region), image.Point{}, draw.Over)
		show := func(column int, panel image.Image) *image.RGBA {
			place := image.Rect(0, 0, zoom*size, zoom*size).Add(image.Pt(column, row).Mul(zoom * size))
			xdraw.NearestNeighbor.Scale(sheet, place, panel, panel.Bounds(), draw.Src, nil)
			return sheet.SubImage(place).(*image.RGBA)
		}

		first := show(0, marked)
		for _, p := range hip.Landmarks.JointSpace() {
			centre := first.Rect.Min.Add(image.Pt(int((p.X+0.5)*float64(zoom)), int((p.Y+0.5)*float64(zoom))))
			draw.Draw(first, image.Rect(-2, -2, 2, 2).Add(centre), image.NewUniform(landmarkColour), image.Point{}, draw.Src)
		}
		for _, patch := range hidden {
			draw.Draw(marked, patch, image.NewUniform(hiddenColour), image.Point{}, draw.Over)
		}
		show(1, marked)
		show(2, hide(hip.Pixels, hidden))
	}
	return sheet
}
