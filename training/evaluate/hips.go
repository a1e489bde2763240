package evaluate

import (
	"context"
	"slices"

	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/serve/scorefile"
)

// files lists one image for each file. A right hip stands for both.
func (e *evaluation) files() []*image {
	return slices.DeleteFunc(slices.Clone(e.images), func(i *image) bool { return i.Hip == landmarks.Left })
}

// side returns the sample of a file that a result or a row is about. The file may be nil.
func (i *image) side(hip landmarks.Side) *image {
	if i != nil && hip == landmarks.Left {
		return i.left
	}
	return i
}

// fail gives a file's fault to each of its samples.
func (i *image) fail(fault scorefile.Fault) {
	if i.fault = fault; i.left != nil {
		i.left.fault = fault
	}
}

// picture shows a hip as the model saw it, and any other image whole.
func (e *evaluation) picture(ctx context.Context, i *image) []byte {
	if i.Hip == "" {
		return thumbnail(ctx, i.Path)
	}
	file, err := e.bundle.Preprocess.ReadFile(i.Path)
	if err != nil {
		return nil
	}
	hips, err := file.Hips(ctx, e.bundle.Preprocess, 0)
	if err != nil {
		return nil
	}
	return asJPEG(hips[slices.Index(landmarks.Sides[:], i.Hip)].Pixels)
}
