package pretrain

import (
	"cmp"
	"fmt"
	"math"

	"github.com/currimae/currimae/models/mae"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/augment"
	"github.com/currimae/currimae/training/trainer"
)

// Stages is the number of stages, and so of snapshots.
const Stages = 4

// schedules gives the epoch after which each stage ends, out of the papers' 800.
var schedules = map[string][Stages]float64{
	"fixed":    {200, 400, 600, 800},
	"adaptive": {125, 300, 525, 800},
}

// Settings are the pretraining part of a recipe.
type Settings struct {
	trainer.Settings `yaml:",inline"`
	Decoder          vit.Stack `json:"decoder" yaml:"decoder"`
	// Masking is the percentage of patches hidden in each stage.
	Masking  [Stages]int    `json:"masking" yaml:"masking,flow"`
	Schedule string         `json:"schedule" yaml:"schedule"`
	Augment  augment.Policy `json:"augment" yaml:"augment"`
}

// Validate reports the first setting that cannot work with encoder.
func (s Settings) Validate(encoder vit.Encoder) error {
	if _, ok := schedules[s.Schedule]; !ok {
		return fmt.Errorf("schedule must be fixed or adaptive, not %q", s.Schedule)
	}
	for _, percent := range s.Masking {
		if visible := (mae.MAE{Encoder: encoder}).Visible(percent); visible < 1 || visible >= encoder.Patches() {
			return fmt.Errorf("masking %d%% of %d patches must leave some in view and hide some", percent, encoder.Patches())
		}
	}
	if err := s.Decoder.Validate(); err != nil {
		return fmt.Errorf("decoder: %w", err)
	}
	return cmp.Or(s.Settings.Validate(), s.Augment.Validate())
}

// stageEpochs divides at least Stages epochs among the stages, giving each at least one.
func (s Settings) stageEpochs(epochs int) (lengths [Stages]int) {
	ends, done := schedules[s.Schedule], 0
	for stage, end := range ends {
		scaled := int(math.Round(end * float64(epochs) / ends[Stages-1]))
		lengths[stage] = min(max(scaled, done+1), epochs-(Stages-1-stage)) - done
		done += lengths[stage]
	}
	return lengths
}
