package explain

import (
	"image"
	"image/color"

	"golang.org/x/image/draw"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Lengths in a figure, in pixels.
const (
	panelSide  = 448
	margin     = 12
	lineHeight = 26
	fontSize   = 16
)

var panelBounds = image.Rect(0, 0, panelSide, panelSide)

// panel is a picture of panelBounds under its title.
type panel struct {
	title   string
	picture image.Image
}

// enlarged fills a panel with a picture.
func enlarged(picture image.Image, with draw.Interpolator) *image.RGBA {
	large := image.NewRGBA(panelBounds)
	with.Scale(large, panelBounds, picture, picture.Bounds(), draw.Src, nil)
	return large
}

// figure is rows of panels, over a colour scale if it has one, and lines of captions.
type figure struct {
	rows     [][]panel
	scale    *scale
	captions []string
}

// scale is the colours of the levels from 0 to 255, and the words at its two ends.
type scale struct {
	colour    func(level uint8) color.RGBA
	low, high string
}

func (f figure) draw() image.Image {
	pitch := image.Pt(panelSide+margin, panelSide+lineHeight+margin/2)
	size := image.Pt(margin+len(f.rows[0])*pitch.X, len(f.rows)*pitch.Y+len(f.captions)*lineHeight+margin)
	if f.scale != nil {
		size.Y += lineHeight
	}
	// At 72 dots to the inch, a point is a pixel.
	sheet := vgimg.NewWith(vgimg.UseWH(vg.Length(size.X), vg.Length(size.Y)), vgimg.UseDPI(72))
	canvas, y := vgdraw.New(sheet), margin/2
	write := func(words string, x, top int, align text.XAlignment) {
		style := text.Style{Color: color.Black, Font: sans(fontSize), Handler: plot.DefaultTextHandler, XAlign: align, YAlign: text.YCenter}
		canvas.FillText(style, vg.Point{X: vg.Length(x), Y: vg.Length(size.Y - top - lineHeight/2)}, words)
	}
	for _, row := range f.rows {
		for column, p := range row {
			x := margin + column*pitch.X
			write(shortened(p.title, 58), x, y, text.XLeft)
			draw.Draw(sheet.Image(), panelBounds.Add(image.Pt(x, y+lineHeight)), p.picture, image.Point{}, draw.Src)
		}
		y += pitch.Y
	}
	if f.scale != nil {
		bar := image.Rect(size.X/2-128, y+4, size.X/2+128, y+lineHeight-4)
		draw.Draw(sheet.Image(), bar, image.NewUniform(color.Gray{Y: 96}), image.Point{}, draw.Src) // under tints
		for level := range bar.Dx() {
			stripe := image.Rect(bar.Min.X+level, bar.Min.Y, bar.Min.X+level+1, bar.Max.Y)
			draw.Draw(sheet.Image(), stripe, image.NewUniform(f.scale.colour(uint8(level))), image.Point{}, draw.Over)
		}
		write(f.scale.low, bar.Min.X-margin, y, text.XRight)
		write(f.scale.high, bar.Max.X+margin, y, text.XLeft)
		y += lineHeight
	}
	for i, caption := range f.captions {
		write(shortened(caption, 62*len(f.rows[0])), size.X/2, y+i*lineHeight, text.XCenter)
	}
	return sheet.Image()
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// shortened cuts a long text in the middle.
func shortened(words string, most int) string {
	if runes := []rune(words); len(runes) > most {
		return string(runes[:most/2]) + "…" + string(runes[len(runes)-most/2+1:])
	}
	return words
}
