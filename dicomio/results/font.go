package results

import (
	"image"
	"slices"
	"strings"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

var (
	smallFont   = newTypeface(goregular.TTF, 14)
	smallBold   = newTypeface(gobold.TTF, 14)
	plainFont   = newTypeface(goregular.TTF, 18)
	boldFont    = newTypeface(gobold.TTF, 18)
	headingFont = newTypeface(gobold.TTF, 24)
	hugeFont    = newTypeface(gobold.TTF, 44)
)

// typeface is a font of one size, which draws each glyph once. It is safe for concurrent use.
type typeface struct {
	size   int
	glyphs sync.Map // rune to *glyph
	mutex  sync.Mutex
	face   func() font.Face
}

type glyph struct {
	// bounds is relative to the pen, and coverage has a byte for each pixel in it.
	bounds   image.Rectangle
	coverage []uint8
	advance  int
	missing  bool
}

func newTypeface(ttf []byte, size int) *typeface {
	return &typeface{size: size, face: sync.OnceValue(func() font.Face {
		parsed, err := opentype.Parse(ttf)
		if err != nil {
			panic(err) // the fonts are part of the program
		}
		face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: float64(size), DPI: 72, Hinting: font.HintingFull})
		if err != nil {
			panic(err)
		}
		return face
	})}
}

func (t *typeface) lineHeight() int { return t.size * 4 / 3 }

func (t *typeface) glyph(r rune) *glyph {
	if cached, ok := t.glyphs.Load(r); ok {
		return cached.(*glyph)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	bounds, mask, _, advance, found := t.face().Glyph(fixed.Point26_6{}, r)
	g := &glyph{advance: advance.Round(), missing: !found}
	if alpha, ok := mask.(*image.Alpha); ok {
		g.bounds, g.coverage = bounds, slices.Clone(alpha.Pix)
	}
	t.glyphs.Store(r, g)
	return g
}

// covers reports whether the font has all of text. The Go fonts have Latin, Greek and Cyrillic.
func (t *typeface) covers(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return t.glyph(r).missing })
}

func (t *typeface) width(text string) (width int) {
	for _, r := range text {
		width += t.glyph(r).advance
	}
	return width
}

// fitting returns the length of the start of text that fits in width.
func (t *typeface) fitting(text string, width int) int {
	for i, r := range text {
		if width -= t.glyph(r).advance; width < 0 && i > 0 {
			return i
		}
	}
	return len(text)
}

// wrap breaks text into at most limit lines, between words where it can. An ellipsis shows what was cut.
func (t *typeface) wrap(text string, width, limit int) (lines []string) {
	for {
		end := t.fitting(text, width)
		if end == len(text) {
			return append(lines, text)
		}
		if len(lines) == limit-1 {
			return append(lines, text[:t.fitting(text, width-t.width("…"))]+"…")
		}
		if space := strings.LastIndexByte(text[:end+1], ' '); space > 0 {
			end = space
		}
		lines, text = append(lines, text[:end]), strings.TrimLeft(text[end:], " ")
	}
}
