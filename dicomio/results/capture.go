package results

import (
	"cmp"
	"errors"
	"image"
	"strconv"

	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/heatmap"
	"github.com/currimae/currimae/dicomio/resample"
)

const (
	captureSeriesNumber = 9002

	// A picture's longer side is brought within these.
	minPicture, maxPicture = 512, 768

	bannerHeight = 44
	margin       = 16
	panelWidth   = 420
	keyWidth     = 44
)

var (
	black     = colour{0, 0, 0}
	white     = colour{240, 240, 240}
	grey      = colour{175, 180, 188}
	slate     = colour{24, 27, 32}
	trackInk  = colour{58, 63, 72}
	barInk    = colour{130, 160, 195}
	boxInk    = colour{70, 200, 255}
	noticeInk = colour{255, 200, 40}
	alertInk  = colour{255, 130, 90}
)

// PictureSize returns the size at which the capture shows a display image.
func PictureSize(display image.Point) image.Point {
	longer := max(display.X, display.Y, 1)
	return scaled(display, min(max(longer, minPicture), maxPicture))
}

func scaled(size image.Point, longer int) image.Point {
	from := max(size.X, size.Y, 1)
	return image.Pt(max((size.X*longer+from/2)/from, 1), max((size.Y*longer+from/2)/from, 1))
}

func (r *result) capture(picture Picture) (Object, error) {
	overlaid := r.scored() && picture.Gray != nil && picture.Attention != nil
	c := canvases.Get().(*canvas)
	defer canvases.Put(c)
	if err := r.draw(c, picture, overlaid); err != nil {
		return Object{}, err
	}
	w, set := r.newWriter(CaptureClass, strconv.FormatBool(overlaid), "OT", captureSeriesNumber), r.source.set
	w.Text(tag.ImageType, `DERIVED\SECONDARY`)
	w.Text(tag.ConversionType, "WSD")
	w.Text(tag.ImageComments, researchNotice)
	w.Text(tag.PatientOrientation, w.copied(set, tag.PatientOrientation))
	w.Text(tag.ImageLaterality, cmp.Or(w.copied(set, tag.ImageLaterality), w.copied(set, tag.Laterality)))
	w.copyPresent(set, pictureTags...)
	w.Nested(tag.SourceImageSequence, func() { w.reference(r.ShownFrame()) })
	w.Text(tag.PhotometricInterpretation, "RGB")
	w.PixelFormat(c.bounds.Size(), samples, 8)
	return w.finish(c.pix)
}

// draw puts the notice at the top, the picture beside the panel below it, and the notes at the foot.
func (r *result) draw(c *canvas, picture Picture, overlaid bool) error {
	var size image.Point
	left := 0
	if picture.Gray != nil {
		given := picture.Gray.Rect.Size()
		if min(given.X, given.Y, picture.Display.X, picture.Display.Y) < 1 {
			return errors.New("the capture's picture and its display image need a size")
		}
		if size = PictureSize(given); size != given {
			picture.Gray = resample.Resize(picture.Gray, size)
		}
		left = max(size.X, minPicture/2)
	}
	width := max(left+panelWidth, minPicture+panelWidth/2)
	// The text is set twice: first on no canvas, to learn its height.
	text := func(on *canvas) (foot, height int) {
		panel := &column{on, left + margin, bannerHeight + margin, width - left - 2*margin}
		r.panel(panel, picture.Gray != nil)
		foot = max(panel.y+margin, bannerHeight+size.Y)
		notes := &column{on, margin, foot + margin/2, width - 2*margin}
		r.footnotes(notes, picture.Gray != nil, overlaid)
		return foot, notes.y + margin/2
	}
	foot, height := text(&canvas{})
	c.reset(image.Pt(width, height))
	c.fill(image.Rect(0, 0, width, bannerHeight), noticeInk)
	c.fill(image.Rect(0, bannerHeight, left, foot), black)
	c.fill(image.Rect(left, bannerHeight, width, foot), slate)
	c.fill(image.Rect(0, foot, width, height), slate)
	c.fill(image.Rect(0, foot, width, foot+1), trackInk)
	c.text((width-headingFont.width(researchNotice))/2, (bannerHeight-headingFont.lineHeight())/2, headingFont, black, researchNotice)
	text(c)
	if picture.Gray == nil {
		return nil
	}
	at := image.Pt(left-size.X, bannerHeight+foot-size.Y).Div(2)
	c.paste(at, picture.Gray)
	if !r.scored() {
		return nil
	}
	place := func(p image.Point) image.Point {
		return at.Add(image.Pt((2*p.X*size.X/picture.Display.X+1)/2, (2*p.Y*size.Y/picture.Display.Y+1)/2))
	}
	box := r.shownFrame().Box
	if box.Empty() || !box.In(image.Rectangle{Max: picture.Display}) {
		return errors.New("the scored box does not lie within the display image")
	}
	box = image.Rectangle{Min: place(box.Min), Max: place(box.Max)}
	if overlaid {
		attention, err := heatmap.New(picture.Attention)
		if err != nil {
			return err
		}
		attention.Overlay(c.pix, samples*width, samples, box)
	}
	c.outline(box, 2, boxInk)
	return nil
}

// footnotes explains the marks on the picture, each beside its key, and the scores.
func (r *result) footnotes(c *column, pictured, overlaid bool) {
	keyed := func(ink colour, text string) image.Rectangle {
		key := image.Rect(0, 3, keyWidth-10, 16).Add(image.Pt(c.x, c.y))
		beside := column{c.canvas, c.x + keyWidth, c.y, c.width - keyWidth}
		beside.paragraph(smallFont, ink, 2, text)
		c.y = beside.y + 2
		return key
	}
	if r.scored() && pictured {
		c.outline(keyed(white, "The region that the model saw. It does not mark a finding."), 2, boxInk)
	}
	if overlaid {
		key := keyed(noticeInk, "The model's attention, low to high. It does not locate a finding, and is the same for every class.")
		for x := range key.Dx() {
			tint := heatmap.Colour(uint8(x * 255 / (key.Dx() - 1)))
			under := (255 - tint.A) / 2
			c.fill(image.Rect(key.Min.X+x, key.Min.Y, key.Min.X+x+1, key.Max.Y), colour{tint.R + under, tint.G + under, tint.B + under})
		}
	}
	if r.scored() {
		c.paragraph(smallFont, white, 2, scoreNotice)
		if r.isVolume() {
			c.paragraph(smallFont, grey, 6, r.volumeRule())
		}
	}
	c.paragraph(smallFont, grey, 2, deviceNotice)
}
