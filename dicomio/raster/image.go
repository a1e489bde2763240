package raster

import (
	"image"
	"image/color"

	"github.com/currimae/currimae/dicomio/fault"
)

// FromImage takes the grey or RGB samples of what one of Go's decoders returned, and drops alpha.
func FromImage(img image.Image) (*Raster, error) {
	size := img.Bounds().Size()
	switch img := img.(type) {
	case *image.Gray:
		return FromBigEndian(Shape{size, 1}, 8, img.Pix, img.Stride), nil
	case *image.Gray16:
		return FromBigEndian(Shape{size, 1}, 16, img.Pix, img.Stride), nil
	case *image.RGBA:
		return FromBigEndian(Shape{size, 4}, 8, img.Pix, img.Stride), nil
	case *image.NRGBA:
		return FromBigEndian(Shape{size, 4}, 8, img.Pix, img.Stride), nil
	case *image.RGBA64:
		return FromBigEndian(Shape{size, 4}, 16, img.Pix, img.Stride), nil
	case *image.NRGBA64:
		return FromBigEndian(Shape{size, 4}, 16, img.Pix, img.Stride), nil
	case *image.Paletted:
		return fromPaletted(img)
	}
	return nil, fault.New(fault.Unsupported, "pixels of the type %T are not read", img)
}

// FromBigEndian rewrites pix in place as a raster. Of two or four channels the last is alpha, which it drops.
func FromBigEndian(shape Shape, bits int, pix []byte, stride int) *Raster {
	r := Wrap(Shape{shape.Size, (shape.Channels - 1) | 1}, bits, pix)
	r.Stride = stride
	from, to := shape.Channels*r.Bytes, r.Channels*r.Bytes
	for y := range shape.Size.Y {
		row := r.Row(y)
		if from != to {
			for x := range shape.Size.X {
				copy(row[x*to:][:to], pix[y*stride+x*from:])
			}
		}
		if r.Bytes == 2 {
			for i := 0; i < len(row); i += 2 {
				row[i], row[i+1] = row[i+1], row[i]
			}
		}
	}
	return r
}

func fromPaletted(img *image.Paletted) (*Raster, error) {
	colours, channels := make([][3]byte, len(img.Palette)), 1
	for i, entry := range img.Palette {
		c := color.NRGBAModel.Convert(entry).(color.NRGBA)
		colours[i] = [3]byte{c.R, c.G, c.B}
		if c.R != c.G || c.G != c.B {
			channels = 3
		}
	}
	r := New(Shape{img.Rect.Size(), channels}, 8)
	for y := range r.Size.Y {
		row := r.Row(y)
		for x, index := range img.Pix[y*img.Stride:][:r.Size.X] {
			if int(index) >= len(colours) {
				return nil, fault.New(fault.CorruptPixels, "a pixel names a colour that the palette lacks")
			}
			copy(row[x*channels:], colours[index][:channels])
		}
	}
	return r, nil
}

// FirstChannel returns a grey copy of a raster whose channels are equal.
func (r *Raster) FirstChannel() *Raster {
	grey := New(Shape{r.Size, 1}, r.Bits)
	for y := range r.Size.Y {
		from, to := r.Row(y), grey.Row(y)
		for x := range r.Size.X {
			grey.Set(to, x, uint16(r.Sample(from, x*r.Channels)))
		}
	}
	return grey
}
