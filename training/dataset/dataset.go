// Package dataset finds labelled and unlabelled images on disk, splits them by patient, and decodes them.
package dataset

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/bundle"
)

// Sample is one labelled image.
type Sample struct {
	Path string `json:"path"`
	// Patient is empty where the data does not say.
	Patient string `json:"patient,omitempty"`
	Labels  []bool `json:"labels"`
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

// As returns the set with its labels in the order of classes, matched by name, for the given task.
func (s Set) As(task bundle.Task, classes []string) (Set, error) {
	for _, class := range s.Classes {
		if !slices.Contains(classes, class) {
			return Set{}, fmt.Errorf("%s has the class %q, which is not among %q", s.Source, class, classes)
		}
	}
	out := Set{Source: s.Source, Task: task, Classes: classes, Remarks: s.Remarks}
	for _, sample := range s.Samples {
		labels, count := make([]bool, len(classes)), 0
		for i, class := range classes {
			place := slices.Index(s.Classes, class)
			// A class folder may be absent, but a missing column says nothing about its label.
			if place < 0 && s.Task == bundle.MultiLabel {
				return Set{}, fmt.Errorf("%s has no column %q", s.Source, class)
			}
			if place >= 0 && sample.Labels[place] {
				labels[i] = true
				count++
			}
		}
		if task == bundle.MultiClass && count != 1 {
			return Set{}, fmt.Errorf("%s gives %s %d classes, and a multiclass task needs exactly one", s.Source, sample.Path, count)
		}
		sample.Labels = labels
		out.Samples = append(out.Samples, sample)
	}
	return out, nil
}

// Names of the splits.
const (
	train      = "train"
	validation = "val"
)

// splitName matches a split's folder or label file, and captures its name and the file's ending.
var splitName = regexp.MustCompile(`^(train|val|test)(?:ing|id|idation)?(?:[-_ ]?(?:set|data|images))?(\.[ct]sv)?$`)

// locate returns where each split of the data at path is. Data without splits is all for training.
func locate(path string) (map[string]string, error) {
	if path == "" {
		return nil, errors.New("the path of the data is empty")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return map[string]string{train: path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	splits := map[string]string{}
	for _, entry := range entries {
		match := splitName.FindStringSubmatch(strings.ToLower(entry.Name()))
		// Label files win over the folders that hold their images.
		if match != nil && (match[2] != "" || splits[match[1]] == "") {
			splits[match[1]] = filepath.Join(path, entry.Name())
		}
	}
	if len(splits) == 0 {
		return map[string]string{train: path}, nil
	}
	if splits[train] == "" {
		return nil, errors.New(path + " holds splits, but none named train")
	}
	return splits, nil
}

// read reads one split: a label file, or a folder of class folders.
func read(path string) (Set, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Set{}, err
	}
	if info.IsDir() {
		return readClassFolders(path)
	}
	return readLabelFile(path)
}

// Unlabeled lists the images of the data at path, without its validation and test splits, and says what it took.
func Unlabeled(path string) (images []string, took string, err error) {
	splits, err := locate(path)
	if err != nil {
		return nil, "", err
	}
	images, err = Images(splits[train])
	return images, splits[train], err
}

// Images lists every image under a folder, or in a label file.
func Images(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return imagesUnder(path)
	}
	table, err := readTable(path)
	return table.paths, err
}
