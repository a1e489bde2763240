package frame

import (
	"context"
	"errors"
	"image"
	"time"

	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/resample"
	"github.com/currimae/currimae/dicomio/tone"
	"github.com/currimae/currimae/dicomio/worker"
)

// View is the picture wanted of a frame: the part Crop of it in grey, once resized to Size.
// The zero View is the display image itself, at full size and in colour if it has any.
type View struct {
	Size image.Point
	Crop image.Rectangle
	// Whole forbids halving.
	Whole bool
}

const (
	// minOversampling is the number of pixels that a codec must keep for each pixel of the view.
	minOversampling = 2
	// MinReducedView keeps small inputs exact. A reduced frame rounds some pixels the other way,
	// and the fewer pixels a model sees, the more each of them moves its score.
	MinReducedView = 224
)

// halvings returns the number of times that a frame of the given size may be halved for the view.
func (v View) halvings(size image.Point) (count int) {
	fits := func(side, wanted int) bool {
		return wanted >= MinReducedView && side>>(count+1) >= minOversampling*wanted
	}
	for !v.Whole && fits(size.X, v.Size.X) && fits(size.Y, v.Size.Y) {
		count++
	}
	return count
}

type job struct {
	Frame Frame
	View  View
}

// result holds one of the three.
type result struct {
	Grey   *image.Gray
	Colour *image.RGBA
	Fault  *fault.Error
}

var codecs = worker.New("currimae-codec", job.run)

func init() { codecs.ServeIfChild() }

// The time that a worker gets is some twenty times what the slowest codec needs.
const (
	baseTime      = 10 * time.Second
	timePerSample = 2 * time.Microsecond
)

// Render returns an *image.Gray, or an *image.RGBA for the display image of a colour frame.
// A frame that needs a C codec is rendered in a worker process.
func (f *Frame) Render(ctx context.Context, data []byte, view View) (image.Image, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !f.needsC(data) {
		return job{*f, view}.run(data, 1).unpack()
	}
	limits := worker.Limits{Time: baseTime + time.Duration(f.Samples())*timePerSample, Memory: f.Memory(len(data))}
	done, err := codecs.Do(ctx, job{*f, view}, data, limits)
	if errors.Is(err, worker.ErrDied) || errors.Is(err, worker.ErrTimeout) {
		return nil, fault.New(fault.DecoderFailed, "%v", err)
	} else if err != nil {
		return nil, err
	}
	return done.unpack()
}

func (r result) unpack() (image.Image, error) {
	switch {
	case r.Fault != nil:
		return nil, r.Fault
	case r.Colour != nil:
		return r.Colour, nil
	}
	return r.Grey, nil
}

func (j job) run(data []byte, threads int) (done result) {
	defer fault.Recover(func(failure *fault.Error) { done = result{Fault: failure} })
	r, mapping, err := j.Frame.Decode(data, j.View.halvings(j.Frame.Size), threads)
	if err != nil {
		failure := *err.(*fault.Error) //nolint:errorlint // the codecs return nothing else, and never wrap it
		if j.Frame.DICOM && (failure.Code == fault.Truncated || failure.Code == fault.Corrupt) {
			failure.Code = fault.CorruptPixels // the file around the codestream is whole
		}
		return result{Fault: &failure}
	}
	size := j.Frame.Orientation.Size(j.Frame.Size)
	switch {
	case j.View != View{}:
		done.Grey = resample.Crop(resample.Source{Size: size, Reduction: r.Reduction, Row: mapping.Grey(r)}, j.View.Size, j.View.Crop)
	case mapping.Model == tone.Grey:
		done.Grey = image.NewGray(image.Rectangle{Max: size})
		for y, rows := 0, mapping.Grey(r); y < size.Y; y++ {
			rows(done.Grey.Pix[y*size.X:][:size.X], 0, y)
		}
	default:
		done.Colour = image.NewRGBA(image.Rectangle{Max: size})
		for y, rows, rgb := 0, mapping.RGB(r), make([]byte, 3*size.X); y < size.Y; y++ {
			rows(rgb, 0, y)
			for x := range size.X {
				copy(done.Colour.Pix[4*(y*size.X+x):], []byte{rgb[3*x], rgb[3*x+1], rgb[3*x+2], 0xff})
			}
		}
	}
	return done
}
