// Package evaluate scores a labelled data set with the models of a bundle, and writes the report.
package evaluate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/scorefile"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/metrics"
	"github.com/currimae/currimae/training/report"
)

const (
	// DefaultSecondCopy lets each network of a run's bundle use all cores, so that their latencies compare.
	DefaultSecondCopy = 640 * memory.MiB
	// DefaultResamples is the size of the bootstrap.
	DefaultResamples = 1000
	minResamples     = 100
	maxResamples     = 100_000
)

// Job says what to evaluate.
type Job struct {
	// Engine names one bundle. No Models means all.
	Engine engine.Config
	Data   string
	Split  dataset.Part
	// Scores names files that score wrote. With none, the images are scored now.
	Scores []string
	// LeaveOutSeen drops the images that helped to make the bundle, where otherwise they stop the job.
	LeaveOutSeen bool
	Tune         Rule
	Resamples    int
	Seed         uint64
	// Out is the folder for the files.
	Out               string
	Results, Progress io.Writer
}

// image is a sample and what became of it.
type image struct {
	dataset.Sample
	// digest is empty if the file cannot be read, or if nothing needs it.
	digest string
	// scores has a row of classes for each model, unless fault says why not.
	scores [][]float32
	fault  scorefile.Fault
	// declined is why serving would not have given these scores.
	declined string
	// left is the other sample of a right hip's file.
	left *image
}

// evaluation is a Job under way.
type evaluation struct {
	Job
	bundle *bundle.Bundle
	uses   bundle.Uses
	tuning tuningRecord
	// models are in the order of each image's scores.
	models []string
	// engine is nil while no network is loaded.
	engine *engine.Engine
	images []*image
	report report.Report
}

// Run prints the headline figures and writes the files, each whole or not at all.
func Run(ctx context.Context, job Job) error {
	e := &evaluation{Job: job}
	e.Split, e.Resamples = cmp.Or(e.Split, dataset.Test), cmp.Or(e.Resamples, DefaultResamples)
	defer func() {
		if e.engine != nil {
			_ = e.engine.Close() // the results stand
		}
	}()
	score := e.scoreImages
	if len(e.Scores) > 0 {
		score = e.readScores
	}
	for _, step := range []func(context.Context) error{e.open, e.choose, e.prepareOut, score, e.gather, e.time, e.tune, e.measure, e.write} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return e.report.Print(e.Results)
}

func (e *evaluation) open(context.Context) (err error) {
	switch {
	case e.Tune.name != "" && e.Split != dataset.Validation:
		return errors.New("thresholds are tuned on validation images only: add --split val")
	case e.Resamples < minResamples || e.Resamples > maxResamples:
		return fmt.Errorf("--resamples must be from %d to %d", minResamples, maxResamples)
	}
	if e.bundle, err = bundle.Open(e.Engine.Bundles[0].Dir); err != nil {
		return err
	}
	for _, name := range e.Engine.Models {
		if _, found := e.bundle.Model(name); !found {
			return fmt.Errorf("the bundle has no model %q", name)
		}
	}
	for _, model := range e.bundle.Models {
		wanted := len(e.Engine.Models) == 0
		for _, name := range e.Engine.Models {
			named, _ := e.bundle.Model(name)
			wanted = wanted || named.Name == model.Name
		}
		if wanted {
			e.models = append(e.models, model.Name)
		}
	}
	if e.tuning, err = readTuning(e.bundle); err != nil {
		return err
	}
	e.uses, err = e.bundle.Uses()
	return err
}

func (e *evaluation) warn(format string, values ...any) {
	warning := fmt.Sprintf(format, values...)
	slog.Warn(warning)
	e.report.Warnings = append(e.report.Warnings, warning)
}

// gather hands the report the images that have scores, and names the rest.
func (e *evaluation) gather(context.Context) error {
	r := &e.report
	for _, name := range e.models {
		record, _ := e.bundle.Model(name)
		r.Models = append(r.Models, &report.Model{Name: name, Members: record.Members})
	}
	r.Bootstrap = metrics.Bootstrap{Resamples: e.Resamples, Seed: e.Seed}
	var unreadable, declined, unscored, missing []report.Named
	for _, image := range e.images {
		named := report.Named{Path: e.name(image), Reason: cmp.Or(image.fault.String(), image.declined)}
		switch image.fault.Code {
		case engine.CodeNotScored:
			unscored = append(unscored, named)
		case codeNoRow:
			missing = append(missing, named)
		case "":
			if image.declined != "" {
				declined = append(declined, named)
			}
			r.Labels, r.Data.Names = append(r.Labels, image.Labels), append(r.Data.Names, named.Path)
			r.Bootstrap.Patients = append(r.Bootstrap.Patients, image.Patient)
			for index, model := range r.Models {
				model.Scores = append(model.Scores, image.scores[index]...)
			}
		default:
			unreadable = append(unreadable, named)
		}
	}
	if len(r.Labels) == 0 {
		return fmt.Errorf("none of the %d images has scores; %s: %s", len(e.images), e.name(e.images[0]), e.images[0].fault)
	}
	e.group("unreadable", "unreadable (left out)", unreadable)
	if len(e.Scores) == 0 {
		e.group("declined", "that serving would decline (included)", declined)
	} else {
		e.group("declined", "declined by score (left out)", unscored)
		e.group("without_scores", "not in the files of scores (left out)", missing)
	}
	return nil
}

// group adds images to the report by name, and logs the first.
func (e *evaluation) group(key, title string, images []report.Named) {
	e.report.Data.Groups = append(e.report.Data.Groups, report.Group{Key: key, Title: title, Images: images, Always: key == "unreadable" || key == "declined"})
	if len(images) > 0 {
		slog.Warn(fmt.Sprintf("images %s: %d, such as %s", title, len(images), examples(images)))
	}
}

func (e *evaluation) measure(ctx context.Context) error {
	r := &e.report
	r.Bundle = report.Bundle{
		Version: e.bundle.Version(), Precision: string(cmp.Or(e.Engine.Precision, bundle.FP32)),
		Task: e.bundle.Task, Classes: e.bundle.Classes, Default: e.bundle.Default,
	}
	for _, model := range r.Models {
		record, _ := e.bundle.Model(model.Name)
		model.Thresholds, model.Decision = e.bundle.ThresholdsOf(record), e.decision(record)
	}
	if r.Bootstrap.Units() == 1 {
		e.warn("All images are of one patient, so the intervals mean nothing.")
	}
	scored := e.scored()
	r.Picture = func(index int) []byte { return e.picture(ctx, scored[index]) }
	return r.Measure(ctx)
}

// scored lists the images of the report.
func (e *evaluation) scored() (images []*image) {
	for _, image := range e.images {
		if image.fault.Code == "" {
			images = append(images, image)
		}
	}
	return images
}
