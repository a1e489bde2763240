package raster

import "image"

// Orientation is the value of the TIFF and Exif tag of that name. Below 2 or above 8 it means upright.
type Orientation int

// Upright reports whether the picture is displayed as it is stored.
func (o Orientation) Upright() bool { return o < 2 || o > 8 }

func (o Orientation) transposes() bool { return !o.Upright() && o >= 5 }

// Size returns the size at which a picture is displayed.
func (o Orientation) Size(stored image.Point) image.Point {
	if o.transposes() {
		return image.Pt(stored.Y, stored.X)
	}
	return stored
}

// Apply returns r as it is displayed.
func (o Orientation) Apply(r *Raster) *Raster {
	if o.Upright() {
		return r
	}
	pixel := r.Channels * r.Bytes
	origin, right, down := 0, pixel, r.Stride
	if o == 2 || o == 3 || o == 7 || o == 8 {
		origin, right = (r.Size.X-1)*pixel, -right
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		origin, down = origin+(r.Size.Y-1)*r.Stride, -down
	}
	if o.transposes() {
		right, down = down, right
	}
	turned := New(Shape{o.Size(r.Size), r.Channels}, r.Bits)
	for y := range turned.Size.Y {
		row := turned.Row(y)
		for x := range turned.Size.X {
			copy(row[x*pixel:][:pixel], r.Pix[origin+y*down+x*right:])
		}
	}
	return turned
}
