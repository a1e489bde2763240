package distil

import (
	"errors"
	"fmt"
	"math"

	"github.com/currimae/currimae/training/finetune"
)

// What a student starts from.
const (
	fromSoup = "soup"
	fromBest = "best" // the teacher's member with the best validation AUPRC
)

// maxLength is far above what distillation has been seen to need.
const maxLength = 1000

// Settings are the student's part of a recipe. What they leave out is as in fine-tuning.
type Settings struct {
	Enabled bool   `json:"enabled" yaml:"enabled"`
	Start   string `json:"start" yaml:"start"`
	// Length and Rate are multiples of those of a fine-tuning.
	Length float64 `json:"length" yaml:"length"`
	Rate   float64 `json:"rate" yaml:"rate"`
	// Unlabeled is the share of the views that show unlabelled images, where the run has some.
	Unlabeled float64 `json:"unlabeled" yaml:"unlabeled"`
	// Mixup is the share of the views that blend two images.
	Mixup float64 `json:"mixup" yaml:"mixup"`
	// Labels is the weight of an image's own labels in its target, beside the teacher's scores.
	Labels float64 `json:"labels" yaml:"labels"`
	// Temperature divides the logits of the teacher's members and of the student.
	Temperature float64 `json:"temperature" yaml:"temperature"`
}

// Validate reports the first setting that cannot work.
func (s Settings) Validate() error {
	isShare := func(value float64) bool { return value >= 0 && value <= 1 }
	switch {
	case s.Start != fromSoup && s.Start != fromBest:
		return fmt.Errorf("start must be soup or best, not %q", s.Start)
	case !(s.Length > 0 && s.Length <= maxLength && s.Rate > 0 && s.Rate <= 10):
		return fmt.Errorf("length must be above 0 and at most %d, and rate above 0 and at most 10", maxLength)
	case !isShare(s.Unlabeled) || !isShare(s.Mixup) || !isShare(s.Labels):
		return errors.New("unlabeled, mixup and labels must be from 0 to 1")
	case !(s.Temperature >= 1 && s.Temperature <= 100):
		return errors.New("temperature must be from 1 to 100")
	}
	return nil
}

// scale gives the student's training. A teacher's scores have the balance of the labels in them already.
func (s Settings) scale(f finetune.Settings) finetune.Settings {
	times := func(count int) int { return int(math.Ceil(s.Length * float64(count))) }
	f.Epochs, f.MaxImages, f.BaseRate, f.BalanceLabels = times(f.Epochs), times(f.MaxImages), s.Rate*f.BaseRate, false
	return f
}
