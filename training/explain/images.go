package explain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/serve/scorefile"
	"github.com/currimae/currimae/training/dataset"
)

// examples is how many of the held-out images are drawn when none are named.
const examples = 8

// imageEndings are left out of a picture's name. Any other may be the last number of a UID.
var imageEndings = []string{".dcm", ".dicom", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"}

// view is a frame, and what the model sees of it: one input, or one for each hip.
type view struct {
	path   string
	frame  int
	file   *dicomio.File
	inputs []dicomio.Input
}

// drawImages draws every kind of picture that is of single images.
func (d *drawing) drawImages(ctx context.Context) error {
	paths, err := d.listImages()
	if err != nil {
		return err
	}
	if d.shows(Texture) {
		if d.redrawer, err = d.newRedrawer(); err != nil {
			return err
		}
		defer d.redrawer.Close()
	}
	painters := map[string]func(view) error{GradCAM: d.drawGradCAM, Texture: d.drawTexture, Region: d.drawRegion}
	for _, path := range paths {
		views, err := d.read(ctx, path)
		if err != nil && ctx.Err() == nil {
			d.skip(path, err)
		}
		for _, v := range views {
			for _, kind := range []string{GradCAM, Texture, Region} {
				if !d.shows(kind) || ctx.Err() != nil {
					continue
				}
				if err := painters[kind](v); err != nil {
					return err
				}
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// listImages lists all before any picture is written, which may be into one of the folders.
func (d *drawing) listImages() (paths []string, err error) {
	for _, root := range d.Paths {
		before := len(paths)
		for entry := range dataset.Walk(root) {
			if entry.Err != nil {
				return nil, entry.Err
			}
			if !entry.Companion {
				paths = append(paths, entry.Path)
			}
		}
		if len(paths) == before {
			return nil, fmt.Errorf("%s is no image, and holds none", root)
		}
	}
	if len(d.Paths) == 0 {
		held, err := d.heldOut()
		if err != nil {
			return nil, err
		}
		if paths = slices.Compact(held.Paths()); d.boxes == nil {
			paths = export.Spread(paths, examples)
		}
	}
	if d.boxes != nil {
		if paths = slices.DeleteFunc(paths, func(path string) bool { return len(d.boxedClasses(path)) == 0 }); len(paths) == 0 {
			return nil, fmt.Errorf("%s has no box of these classes for any of the images", d.Boxes)
		}
	}
	return paths, nil
}

func (d *drawing) read(ctx context.Context, path string) (views []view, err error) {
	file, err := d.bundle.Preprocess.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if d.boxes != nil && file.Size().X != file.Size().Y {
		return nil, errors.New("it is not square, as the image that its boxes were drawn on is")
	}
	for frame := range file.Frames() {
		inputs, err := file.Inputs(ctx, frame, d.bundle.Preprocess)
		if err != nil {
			return nil, err
		}
		views = append(views, view{path, frame, file, inputs})
	}
	return views, nil
}

// name is the start of the name of a view's pictures.
func (v view) name() string {
	name := filepath.Base(v.path)
	if ending := filepath.Ext(name); slices.Contains(imageEndings, strings.ToLower(ending)) {
		name = strings.TrimSuffix(name, ending)
	}
	if v.file.Frames() > 1 {
		name += fmt.Sprint("-frame", v.frame)
	}
	return name
}

func (v view) source() Source { return Source{Path: scorefile.EscapePath(v.path), Frame: v.frame} }
