package dataset

import (
	"context"
	"crypto/sha256"
	"fmt"
	"image"
	"io"
	"os"
	"strings"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/fault"
	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/training/parallel"
	"github.com/currimae/currimae/training/progress"
)

// decoderVersion is part of every View's name. Raise it with any change to the pixels that dicomio gives for a
// file, so that caches decode again.
const decoderVersion = 1

// View is a way to turn the only frame of a file into a picture for each of its samples.
type View struct {
	// Name differs between any two views whose pictures may.
	Name string
	// Side is the length of a picture's shorter side, at most.
	Side int
	// Landmarks marks a view of hips, which needs the file's landmarks.
	Landmarks bool
	render    func(ctx context.Context, file *dicomio.File) (*image.Gray, error)
}

func newView(kind string, side int, render func(context.Context, *dicomio.File) (*image.Gray, error)) View {
	return View{Name: fmt.Sprintf("%s-%d-decoder%d", kind, side, decoderVersion), Side: side, render: render}
}

// Samples is the number of pictures that a file gives: one, or one for each of landmarks.Sides.
func (v View) Samples() int {
	if v.Landmarks {
		return len(landmarks.Sides)
	}
	return 1
}

// Of returns the pictures of a file, one below the other.
func (v View) Of(ctx context.Context, file *dicomio.File) (*image.Gray, error) {
	if file.Frames() != 1 {
		return nil, fault.New(dicomio.Unsupported, "the file has %d frames, and a data set takes one image from each file", file.Frames())
	}
	return v.render(ctx, file)
}

// AsServed is the model's input, exactly as the server makes it.
func AsServed(preprocess dicomio.Preprocess) View {
	return FromServed("served", preprocess, func(input dicomio.Input) *image.Gray { return input.Pixels })
}

// FromServed is a picture that is made of each of the model's inputs, such as a hip with its region below it.
// The pictures are of one size, with no gap between rows. Another way to make them needs another kind.
func FromServed(kind string, preprocess dicomio.Preprocess, picture func(dicomio.Input) *image.Gray) View {
	kind += fmt.Sprint(preprocess.Resize)
	if preprocess.DecodeWhole {
		kind += "whole"
	}
	if preprocess.NeedsLandmarks() {
		kind += "hips" + Fingerprint([]string{fmt.Sprint(preprocess.Landmarks)})[:16]
	}
	view := newView(kind, preprocess.Size, func(ctx context.Context, file *dicomio.File) (*image.Gray, error) {
		inputs, err := file.Inputs(ctx, 0, preprocess)
		if err != nil {
			return nil, err
		}
		all := &image.Gray{}
		for _, input := range inputs {
			part := picture(input)
			all.Pix, all.Stride, all.Rect.Max = append(all.Pix, part.Pix...), part.Stride, image.Pt(part.Rect.Dx(), all.Rect.Dy()+part.Rect.Dy())
		}
		return all, nil
	})
	view.Landmarks = preprocess.NeedsLandmarks()
	return view
}

// Square is the whole image, resized to a square.
func Square(side int) View {
	return newView("square", side, func(ctx context.Context, file *dicomio.File) (*image.Gray, error) {
		return file.Resized(ctx, 0, image.Pt(side, side))
	})
}

// Shrunk is the whole image in its own aspect, with a shorter side of at most side.
func Shrunk(side int) View {
	return newView("shrunk", side, func(ctx context.Context, file *dicomio.File) (*image.Gray, error) {
		shorter := min(file.Size().X, file.Size().Y)
		return file.Resized(ctx, 0, file.Size().Mul(min(side, shorter)).Div(shorter))
	})
}

// Decode reads the files on every core, and fails with the name of one that cannot be read.
func Decode(ctx context.Context, paths []string, view View, progressTo io.Writer) ([]*image.Gray, error) {
	bar := progress.New(progressTo, "decoding", len(paths))
	images := make([]*image.Gray, len(paths))
	err := parallel.Each(ctx, len(paths), func(ctx context.Context, i int) error {
		file, err := dicomio.ReadFile(paths[i])
		if err == nil {
			images[i], err = view.Of(ctx, file)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", paths[i], err)
		}
		return bar.Add(1)
	})
	progress.End(bar)
	return images, err
}

// Digests returns the SHA-256 of each file, which tells an image by its content wherever it lies.
func Digests(ctx context.Context, paths []string) ([]string, error) {
	digests := make([]string, len(paths))
	err := parallel.Each(ctx, len(paths), func(_ context.Context, i int) error {
		file, err := os.Open(paths[i])
		if err != nil {
			return err
		}
		defer file.Close()
		digest := sha256.New()
		_, err = io.Copy(digest, io.LimitReader(file, dicomio.MaxFileBytes))
		digests[i] = string(digest.Sum(nil))
		return err
	})
	return digests, err
}

// Fingerprint sums up digests in their order.
func Fingerprint(digests []string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(digests, ""))))
}
