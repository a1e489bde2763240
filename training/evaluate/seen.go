package evaluate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/report"
)

const maxExamples = 3

// guard refuses images whose labels helped to make the bundle. Those that were only pretrained on gave away no
// label, and published recipes do that, so they stay with a warning.
func (e *evaluation) guard() error {
	role, test := roles[e.Split], e.Split != dataset.Validation
	spoiled := func(i *image) bool { return e.use(i).Has(role.barred) }
	pretrained := func(i *image) bool { return test && !spoiled(i) && e.use(i).Has(bundle.Pretrained) }
	barred, glimpsed := e.named(spoiled), e.named(pretrained)
	if len(barred) > 0 && !e.LeaveOutSeen {
		return fmt.Errorf("%d of the %d images cannot serve for %s, as the bundle's training used the same files, such as %s; --leave-out-seen evaluates the rest",
			len(barred), len(e.images), role.title, examples(barred))
	}
	if e.LeaveOutSeen {
		e.images = slices.DeleteFunc(e.images, func(i *image) bool { return spoiled(i) || pretrained(i) })
		barred, glimpsed = append(barred, glimpsed...), nil
	}
	if len(e.images) == 0 {
		return fmt.Errorf("no image is left, as the bundle's training used all %d", len(barred))
	}
	e.group("seen", "used to make the bundle (left out)", barred)
	e.group("pretrained", "pretrained on, without labels (included)", glimpsed)

	switch unchecked := e.count(func(i *image) bool { return i.digest == "" }); {
	case e.uses.Count(bundle.Trained) == 0:
		e.warn("The bundle does not record its training images, so nothing shows that these are new to it.")
	case unchecked > 0 && len(e.Scores) > 0:
		e.warn("%d images cannot be read here, so nothing shows that they are new to the bundle.", unchecked)
	case len(glimpsed) == 0:
		e.report.Data.Selection += " None is a copy of a file that the bundle was trained on."
	}
	if len(glimpsed) > 0 {
		e.warn("The bundle was pretrained on %d of these images, which may flatter the figures; --leave-out-seen evaluates the rest.", len(glimpsed))
	}
	if !test && e.anyWas(bundle.Validated) {
		e.warn("These validation images chose the epochs and the ensembles, so their figures are better than a test's will be.")
	}
	return nil
}

func (e *evaluation) named(which func(*image) bool) (named []report.Named) {
	for _, image := range e.images {
		if which(image) {
			named = append(named, report.Named{Path: e.name(image), Reason: describe(e.use(image))})
		}
	}
	return named
}

func describe(use bundle.Use) string {
	switch {
	case use.Has(bundle.Trained):
		return "trained on"
	case use.Has(bundle.Validated):
		return "validated on"
	case use.Has(bundle.Pretrained):
		return "pretrained on"
	}
	return "held out for testing"
}

func examples(images []report.Named) string {
	var names []string
	for _, image := range images[:min(len(images), maxExamples)] {
		names = append(names, fmt.Sprintf("%q (%s)", image.Path, image.Reason))
	}
	return strings.Join(names, ", ")
}
