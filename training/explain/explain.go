// Package explain draws the papers' pictures of what a run's networks have learnt.
package explain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/tsne"
)

// The kinds of picture.
const (
	GradCAM = "gradcam"
	TSNE    = "tsne"
	Texture = "texture"
	Region  = "region"
)

// DefaultPoints takes t-SNE a few seconds.
const DefaultPoints = 1000

// Job says what to draw.
type Job struct {
	Run, Model string
	// Show lists kinds of picture. Empty is all that suit the run and the other fields.
	Show []string
	// Paths are files and folders. Empty is some of the run's held-out images.
	Paths []string
	// Classes are those that Grad-CAM shows. Empty is an image's highest score, or its findings that have Boxes.
	Classes []string
	// Boxes is ChestX-ray14's BBox_List_2017.csv.
	Boxes string
	// Data is the labelled images of t-SNE, or empty for the run's held-out ones. It takes at most Points.
	Data   string
	Points int
	// Seed draws the masks, and t-SNE's sample.
	Seed uint64
	// Out is the folder of the pictures, or empty for one in the run.
	Out               string
	Results, Progress io.Writer
}

// drawing is a job in progress.
type drawing struct {
	Job
	*subject
	out     folder
	classes []int
	boxes   dataset.Boxes
	// redrawer is nil unless texture maps are shown.
	redrawer *redrawer
	index    Index
	failed   int
}

// Run draws the pictures and lists their files. An image that cannot be read fails it only at the end.
func Run(ctx context.Context, job Job) (err error) {
	d := &drawing{Job: job, out: folder{cmp.Or(job.Out, filepath.Join(job.Run, "explain")), job.Results}}
	if d.subject, err = openSubject(job.Run, job.Model); err != nil {
		return err
	}
	defer d.networks.close()
	if err := d.settle(); err != nil {
		return err
	}
	d.index = Index{Format: Format, Model: d.model.Name, Version: d.bundle.Version()}
	// The index also lists what was drawn before a failure.
	if err := cmp.Or(d.draw(ctx), d.finish()); err != nil || d.failed == 0 {
		return err
	}
	return fmt.Errorf("%d of the images could not be used, and the warnings above name them", d.failed)
}

func (d *drawing) draw(ctx context.Context) (err error) {
	var scattered dataset.Set
	if d.shows(TSNE) {
		if scattered, err = d.labelled(ctx); err != nil {
			return err
		}
	}
	if d.showsImages() {
		err = d.drawImages(ctx)
	}
	switch {
	case err != nil || !d.shows(TSNE):
		return err
	case len(scattered.Samples) < tsne.MinPoints && d.showsImages():
		slog.Warn("too few labelled images for t-SNE", "images", len(scattered.Samples), "needed", tsne.MinPoints)
		return nil
	}
	return d.drawTSNE(ctx, scattered)
}

func (d *drawing) showsImages() bool { return d.shows(GradCAM) || d.shows(Texture) || d.shows(Region) }

func (d *drawing) shows(kind string) bool { return slices.Contains(d.Show, kind) }

// settle chooses the kinds of picture, and refuses what would change nothing.
func (d *drawing) settle() (err error) {
	suits := map[string]bool{GradCAM: true, TSNE: true, Texture: d.maskedPercent() > 0, Region: d.hipMasking() != nil}
	if len(d.Show) == 0 {
		suits[TSNE] = d.Data != "" || len(d.Paths) == 0 && d.Boxes == ""
		suits[Texture] = suits[Texture] && d.Boxes == ""
		d.Show = slices.DeleteFunc([]string{GradCAM, TSNE, Texture, Region}, func(kind string) bool { return !suits[kind] })
	}
	for _, kind := range d.Show {
		if suited, known := suits[kind]; !known {
			return fmt.Errorf("--show takes gradcam, tsne, texture and region, not %q", kind)
		} else if !suited {
			return fmt.Errorf("a run of the method %s has no %s pictures", d.record.Recipe.Method, kind)
		}
	}
	switch {
	case !d.shows(GradCAM) && (len(d.Classes) > 0 || d.Boxes != ""):
		return errors.New("--class and --boxes are for gradcam, which --show leaves out")
	case !d.shows(TSNE) && d.Data != "":
		return errors.New("--data is for tsne, which --show leaves out")
	case !d.showsImages() && len(d.Paths) > 0:
		return errors.New("tsne needs labels, so it takes its images from --data")
	case d.Boxes != "" && d.bundle.Preprocess.NeedsLandmarks():
		return errors.New("--boxes is for chest radiographs, and the model sees hips")
	case d.Points < tsne.MinPoints || d.Points > tsne.MaxPoints:
		return fmt.Errorf("--points must be from %d to %d", tsne.MinPoints, tsne.MaxPoints)
	}
	for _, name := range d.Classes {
		class := slices.Index(d.bundle.Classes, name)
		if class < 0 {
			class = slices.IndexFunc(d.bundle.Classes, func(other string) bool { return strings.EqualFold(name, other) })
		}
		if class < 0 {
			return fmt.Errorf("the class %q is none of %q", name, d.bundle.Classes)
		}
		d.classes = append(d.classes, class)
	}
	if d.Boxes != "" {
		d.boxes, err = dataset.ReadBoxes(d.Boxes, d.bundle.Classes)
	}
	return err
}

// skip notes an image that cannot be read.
func (d *drawing) skip(path string, cause error) {
	slog.Warn("cannot use an image", "path", path, "cause", cause)
	d.failed++
}

// save writes a picture and lists it in the index.
func (d *drawing) save(entry Picture, picture image.Image, nameParts ...string) (err error) {
	if entry.File, err = d.out.savePicture(picture, nameParts...); err == nil {
		d.index.Pictures = append(d.index.Pictures, entry)
	}
	return err
}

// finish writes the index, and prints the mean overlaps.
func (d *drawing) finish() error {
	if len(d.index.Pictures) == 0 {
		return nil
	}
	d.index.summarise()
	text, err := json.MarshalIndent(d.index, "", "  ")
	if err != nil {
		return err
	}
	if _, err := d.out.save(append(text, '\n'), "json", "explain"); err != nil {
		return err
	}
	return d.index.printOverlaps(d.Results)
}
