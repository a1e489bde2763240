// Package resample resizes grey images exactly as Pillow's BICUBIC filter does.
package resample

import (
	"cmp"
	"image"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/transpose"
)

// lanes is the number of pixels that the inner loops take at once.
const lanes = transpose.Lanes

// Source is an image that is produced row by row, so that only the part in use need ever exist.
type Source struct {
	// Size is that of the full image, even where Row yields a reduced one.
	Size image.Point
	// Reduction says how a codec shrank the image that Row yields.
	Reduction Reduction
	// Row fills dst with the pixels of row y from column x on.
	Row func(dst []byte, x, y int)
	// Threads is how many may call Row at once. Zero means one.
	Threads int
}

// Resize scales src, or the part of it that a SubImage names, to size. Neither may be empty.
func Resize(src *image.Gray, size image.Point) *image.Gray {
	return Crop(sourceOf(src), size, image.Rectangle{Max: size})
}

// Crop returns the part crop of src scaled to size, with its origin at zero, and computes nothing else.
func Crop(src Source, size image.Point, crop image.Rectangle) *image.Gray {
	// Pillow changes the order of its passes for a very tall image, and each pass rounds.
	if src.Size.Y > 100*src.Size.X && size.Y < src.Size.Y {
		shorter := twoPasses(src, image.Pt(src.Size.X, size.Y), image.Rect(0, crop.Min.Y, src.Size.X, crop.Max.Y))
		return twoPasses(sourceOf(shorter), image.Pt(size.X, crop.Dy()), image.Rect(crop.Min.X, 0, crop.Max.X, crop.Dy()))
	}
	return twoPasses(src, size, crop)
}

func sourceOf(img *image.Gray) Source {
	return Source{Size: img.Rect.Size(), Row: func(dst []byte, x, y int) { copy(dst, img.Pix[y*img.Stride+x:]) }}
}

// scratch is the working memory of one resize.
type scratch struct {
	across, down filter
	rows, final  []byte
}

// stripScratch is that of one thread of the first pass.
type stripScratch struct{ strip, columns, narrow []byte }

var (
	scratchPool = sync.Pool{New: func() any { return new(scratch) }}
	stripPool   = sync.Pool{New: func() any { return new(stripScratch) }}
)

// pixelsPerThread take several times as long as it does to wake one.
const pixelsPerThread = 1 << 19

// twoPasses filters along rows and then along columns. The first pass turns each strip of
// rows on its side, so that both are sums of whole lines, which suit vector instructions.
func twoPasses(src Source, size image.Point, crop image.Rectangle) *image.Gray {
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)
	s.across.design(src.Size.X, size.X, crop.Min.X, crop.Max.X, src.Reduction)
	s.down.design(src.Size.Y, size.Y, crop.Min.Y, crop.Max.Y, src.Reduction)

	width, height := s.across.end-s.across.start, s.down.end-s.down.start
	inWidth, outWidth := transpose.Padded(width), transpose.Padded(crop.Dx())
	rows := sized(&s.rows, transpose.Padded(height)*outWidth)
	var taken atomic.Int64
	onThreads(min(src.Threads, width*height/pixelsPerThread), func() {
		own := stripPool.Get().(*stripScratch)
		defer stripPool.Put(own)
		strip, columns, narrow := sized(&own.strip, lanes*inWidth), sized(&own.columns, lanes*inWidth), sized(&own.narrow, lanes*outWidth)
		for top := int(taken.Add(lanes) - lanes); top < height; top = int(taken.Add(lanes) - lanes) {
			for y := range min(lanes, height-top) {
				src.Row(strip[y*inWidth:][:width], s.across.start, s.down.start+top+y)
			}
			transpose.Bytes(columns, strip, inWidth, lanes)
			convolve(narrow, columns, lanes, &s.across)
			transpose.Bytes(rows[top*outWidth:], narrow, lanes, outWidth)
		}
	})
	final := sized(&s.final, crop.Dy()*outWidth)
	convolve(final, rows, outWidth, &s.down)

	dst := image.NewGray(image.Rectangle{Max: crop.Size()})
	for y := range crop.Dy() {
		copy(dst.Pix[y*dst.Stride:], final[y*outWidth:][:dst.Stride])
	}
	return dst
}

// onThreads calls work here and on count-1 other threads. A panic on any of them is raised here.
func onThreads(count int, work func()) {
	if count < 2 {
		work()
		return
	}
	guarded := func() (err error) {
		defer fault.Recover(func(failure *fault.Error) { err = failure })
		work()
		return nil
	}
	var others errgroup.Group
	for range count - 1 {
		others.Go(guarded)
	}
	if err := cmp.Or(guarded(), others.Wait()); err != nil {
		panic(err)
	}
}

// sized returns n bytes of buffer, with any content, and enlarges it if need be.
func sized(buffer *[]byte, n int) []byte {
	if len(*buffer) < n {
		*buffer = make([]byte, n)
	}
	return (*buffer)[:n]
}
