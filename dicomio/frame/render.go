package frame

import (
	"context"
	"errors"
	"image"
	"runtime"
	"sync/atomic"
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
	// Picture asks for the whole frame in grey as well, with no side longer than this.
	Picture int
}

// Rendered holds Grey, or Colour for the display image of a colour frame, and Picture if the view asked for it.
type Rendered struct {
	Grey, Picture *image.Gray
	Colour        *image.RGBA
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
	Frame   Frame
	View    View
	Threads int
}

type result struct {
	Rendered
	Fault *fault.Error
}

var codecs = worker.New("currimae-codec", job.run)

func init() { codecs.ServeIfChild() }

// The time that a worker gets is some twenty times what the slowest codec needs.
const (
	baseTime      = 10 * time.Second
	timePerSample = 2 * time.Microsecond
)

// rendering counts the frames in progress, which share the cores.
var rendering atomic.Int32

// Render decodes the frame, in a worker process if it needs a C codec.
func (f *Frame) Render(ctx context.Context, data []byte, view View) (Rendered, error) {
	if err := ctx.Err(); err != nil {
		return Rendered{}, err
	}
	j := job{Frame: *f, View: view, Threads: max(1, runtime.GOMAXPROCS(0)/int(rendering.Add(1)))}
	defer rendering.Add(-1)
	if !f.needsC(data) {
		return j.run(data).unpack()
	}
	limits := worker.Limits{Time: baseTime + time.Duration(f.Samples())*timePerSample, Memory: f.Memory(len(data))}
	done, err := codecs.Do(ctx, j, data, limits)
	if errors.Is(err, worker.ErrDied) || errors.Is(err, worker.ErrTimeout) {
		return Rendered{}, fault.New(fault.DecoderFailed, "%v", err)
	} else if err != nil {
		return Rendered{}, err
	}
	return done.unpack()
}

func (r result) unpack() (Rendered, error) {
	if r.Fault != nil {
		return Rendered{}, r.Fault
	}
	return r.Rendered, nil
}

// shrunk is the whole source with no side longer than longest, nor than the codec gave.
func shrunk(source resample.Source, longest int) *image.Gray {
	full := max(source.Size.X, source.Size.Y)
	size := source.Size.Mul(min(longest, source.Reduction.Length(full))).Div(full)
	size = image.Pt(max(size.X, 1), max(size.Y, 1))
	return resample.Crop(source, size, image.Rectangle{Max: size})
}

func (j job) run(data []byte) (done result) {
	defer fault.Recover(func(failure *fault.Error) { done = result{Fault: failure} })
	r, mapping, err := j.Frame.Decode(data, j.View.halvings(j.Frame.Size), j.Threads)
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
		threads := min(j.Threads, runtime.GOMAXPROCS(0)) // in a worker, only C has several
		source := resample.Source{Size: size, Reduction: r.Reduction, Row: mapping.Grey(r), Threads: threads}
		done.Grey = resample.Crop(source, j.View.Size, j.View.Crop)
		if j.View.Picture > 0 {
			done.Picture = shrunk(source, j.View.Picture)
		}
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
