package evaluate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/scorefile"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/parallel"
	"github.com/currimae/currimae/training/report"
)

// role is what a split means for the images' parts in making the bundle.
type role struct {
	title string
	// own is the part that marks the split in the bundle's record, and barred are those that spoil it.
	own, barred bundle.Use
}

var roles = map[dataset.Part]role{
	dataset.Test:       {"test", bundle.HeldOut, bundle.Trained | bundle.Validated},
	dataset.Validation: {"validation", bundle.Validated, bundle.Trained | bundle.HeldOut},
	dataset.All:        {"test", 0, bundle.Trained | bundle.Validated},
}

// choose finds the images to evaluate, before any is decoded.
func (e *evaluation) choose(ctx context.Context) error {
	set, err := dataset.OpenPart(ctx, e.Data, e.Split)
	noPart := errors.Is(err, dataset.ErrNoPart)
	if noPart {
		set, err = dataset.OpenPart(ctx, e.Data, dataset.All)
	}
	if err != nil {
		return err
	}
	set.Log()
	e.report.Warnings = set.Warnings
	e.report.Data = report.Data{Source: set.Source, Layout: set.Layout, Split: string(e.Split)}
	if err := set.Suit(e.bundle.Preprocess); err != nil {
		return err
	}
	if set, err = set.As(e.bundle.Task, e.bundle.Classes); err != nil {
		return err
	}
	if e.Data, err = folderOf(e.Data); err != nil {
		return err
	}
	for _, sample := range set.Samples {
		e.images = append(e.images, &image{Sample: sample})
		if last := len(e.images) - 1; sample.Hip == landmarks.Left {
			e.images[last-1].left = e.images[last]
		}
	}
	if files := e.files(); e.uses.Recorded() || e.Tune.name != "" {
		if err := parallel.Each(ctx, len(files), func(ctx context.Context, index int) error {
			i := files[index]
			if i.digest = digestOf(ctx, i.Path); i.left != nil {
				i.left.digest = i.digest
			}
			return nil
		}); err != nil {
			return err
		}
	}
	if err := e.narrow(noPart); err != nil {
		return err
	}
	return e.guard()
}

// folderOf is the folder below which the data's images are named.
func folderOf(data string) (string, error) {
	if info, err := os.Stat(data); err == nil && !info.IsDir() {
		data = filepath.Dir(data)
	}
	return filepath.Abs(data)
}

func (e *evaluation) name(i *image) string {
	name := scorefile.EscapePath(strings.TrimPrefix(i.Path, e.Data+string(filepath.Separator)))
	if i.Hip != "" {
		name += fmt.Sprintf(" (%s hip)", i.Hip)
	}
	return name
}

// digestOf is empty for a file that cannot be read, which is reported when it is scored.
func digestOf(ctx context.Context, path string) string {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if digests, err := dataset.Digests(ctx, []string{path}); err == nil {
			return digests[0]
		}
	}
	return ""
}

func (e *evaluation) use(i *image) bundle.Use {
	if i.digest == "" {
		return 0
	}
	return e.uses.Of(i.digest)
}

func (e *evaluation) anyWas(use bundle.Use) bool {
	return slices.ContainsFunc(e.images, func(i *image) bool { return e.use(i).Has(use) })
}

// narrow keeps what the bundle's run held back, if the data is what that run divided.
func (e *evaluation) narrow(noPart bool) error {
	role, data := roles[e.Split], &e.report.Data
	switch {
	case e.Split == dataset.All:
		data.Selection = "Every labelled image, as a test."
	case e.anyWas(role.own) && (noPart || e.anyWas(bundle.Trained)):
		data.Selection = fmt.Sprintf("The images that the bundle's run kept for %s, found by their content.", role.title)
		if unknown := e.count(func(i *image) bool { return i.digest == "" }); unknown > 0 {
			e.warn("%d images of the data cannot be read, so it is unknown whether they belong to the %s split.", unknown, role.title)
		}
		e.images = slices.DeleteFunc(e.images, func(i *image) bool { return !e.use(i).Has(role.own) })
		found := map[string]bool{}
		for _, image := range e.images {
			found[image.digest] = true
		}
		if lost := e.uses.Count(role.own) - len(found); lost > 0 {
			e.warn("%d of the images that the bundle kept for %s are not in this data, or have changed.", lost, role.title)
		}
	case noPart:
		return fmt.Errorf("%s has no %s split, and the bundle records none of its images as one: name a label file, or test on every image with --split all", e.Data, role.title)
	default:
		data.Selection = fmt.Sprintf("The %s images.", role.title)
	}
	return nil
}

func (e *evaluation) count(which func(*image) bool) (count int) {
	for _, image := range e.images {
		if which(image) {
			count++
		}
	}
	return count
}
