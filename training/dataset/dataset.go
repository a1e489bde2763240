// Package dataset finds labelled and unlabelled images on disk, splits them by patient, and decodes them.
package dataset

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/models/bundle"
)

// Sample is one labelled image, or one hip of an image.
type Sample struct {
	Path string `json:"path"`
	// Patient is empty where the data does not say.
	Patient string `json:"patient,omitempty"`
	Labels  []bool `json:"labels"`
	// Hip is set where labels are of hips. The samples of an image then follow each other, as landmarks.Sides.
	Hip landmarks.Side `json:"hip,omitempty"`
}

// Set is a list of samples whose labels follow the order of Classes.
type Set struct {
	// Source is the label file or the folder of class folders that was read.
	Source  string      `json:"source"`
	Task    bundle.Task `json:"task"`
	Classes []string    `json:"classes"`
	Samples []Sample    `json:"samples"`
	// Remarks names the columns of a label file that were passed over.
	Remarks []string `json:"-"`
	// Layout names the way in which the images and labels were laid out, such as "CheXpert".
	Layout string `json:"-"`
	// Warnings are the flaws of the data that stop nothing, such as patients in two splits.
	Warnings []string `json:"-"`
}

// Log says which layout and file were read, and gives the warnings. Every command that reads a set calls it.
func (s Set) Log() {
	slog.Info("read labels", "layout", s.Layout, "from", s.Source, "images", len(s.Samples), "task", s.Task, "classes", s.Classes)
	if len(s.Remarks) > 0 {
		slog.Warn("columns with no 0 or 1 are not labels", "columns", s.Remarks)
	}
	for _, warning := range s.Warnings {
		slog.Warn(warning)
	}
}

// Paths lists the samples' files.
func (s Set) Paths() []string {
	paths := make([]string, len(s.Samples))
	for i, sample := range s.Samples {
		paths[i] = sample.Path
	}
	return paths
}

// Labels lists the samples' labels.
func (s Set) Labels() [][]bool {
	labels := make([][]bool, len(s.Samples))
	for i, sample := range s.Samples {
		labels[i] = sample.Labels
	}
	return labels
}

// As returns the set with its labels in the order of classes, for the given task. Classes are matched by name,
// whatever their case, spaces and underscores, unless that leaves a choice.
func (s Set) As(task bundle.Task, classes []string) (Set, error) {
	places := make([]int, len(s.Classes))
	for i, class := range s.Classes {
		if places[i] = matchClass(class, classes); places[i] < 0 {
			return Set{}, fmt.Errorf("%s has the class %q, which is not among %q", s.Source, class, classes)
		}
		if twin := slices.Index(places[:i], places[i]); twin >= 0 {
			return Set{}, fmt.Errorf("%s has both %q and %q for the class %q", s.Source, s.Classes[twin], class, classes[places[i]])
		}
	}
	for place, class := range classes {
		// A class folder may be absent, but a missing column says nothing about its label.
		if s.Task == bundle.MultiLabel && !slices.Contains(places, place) {
			return Set{}, fmt.Errorf("%s has no column %q", s.Source, class)
		}
	}
	out := s
	out.Task, out.Classes, out.Samples = task, classes, slices.Clone(s.Samples)
	var unfit tally
	for i, sample := range s.Samples {
		labels, count := make([]bool, len(classes)), 0
		for class, present := range sample.Labels {
			if present {
				labels[places[class]] = true
				count++
			}
		}
		if task == bundle.MultiClass && count != 1 {
			unfit.add(fmt.Sprintf("%s has %d", sample.Path, count))
		}
		out.Samples[i].Labels = labels
	}
	if unfit.count > 0 {
		return Set{}, fmt.Errorf("%s: a multiclass task needs exactly one class for each image; %s", s.Source, unfit.report("other images"))
	}
	return out, nil
}

// matchClass returns the place of class among classes, or -1 if there is none or no telling which.
func matchClass(class string, classes []string) int {
	if exact := slices.Index(classes, class); exact >= 0 {
		return exact
	}
	place := findColumn(classes, class)
	if place >= 0 && findColumn(classes[place+1:], class) >= 0 {
		return -1
	}
	return place
}
