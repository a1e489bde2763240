// Package currimae is the method of Yoon and Kang (2025): a masked autoencoder that sees less of each image from
// stage to stage, with one cosine cycle of the learning rate and one snapshot for each stage.
package currimae

import (
	"context"
	"fmt"
	"math"

	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/pretrain"
)

// Stages is the number of stages, and so of snapshots.
const Stages = 4

// schedules gives the epoch after which each stage ends, out of the papers' 800.
var schedules = map[string][Stages]float64{
	"fixed":    {200, 400, 600, 800},
	"adaptive": {125, 300, 525, 800},
}

// Settings are the curriculum.
type Settings struct {
	// Masking is the percentage of patches hidden in each stage.
	Masking  [Stages]int `json:"masking" yaml:"masking,flow"`
	Schedule string      `json:"schedule" yaml:"schedule"`
}

// Validate implements method.Method.
func (s Settings) Validate(setup method.Setup) error {
	if _, ok := schedules[s.Schedule]; !ok {
		return fmt.Errorf("schedule must be fixed or adaptive, not %q", s.Schedule)
	}
	return setup.ValidateMasking(s.Masking[:]...)
}

// Plan fine-tunes each snapshot and their soup.
func (s Settings) Plan(setup method.Setup) method.Plan {
	return method.Plan{
		Stages: Stages, View: pretrain.View(setup.Preprocess),
		Pretrain: func(_ context.Context, in pretrain.Input) (stages []pretrain.Stage, _ error) {
			epochs, perEpoch := setup.Pretrain.Length(in.Images.Len(), Stages)
			for stage, length := range s.stageEpochs(epochs) {
				name := fmt.Sprintf("stage %d (mask %d%%)", stage+1, s.Masking[stage])
				stages = append(stages, setup.Masked(in).Stage(name, s.Masking[stage], length, perEpoch))
			}
			return stages, nil
		},
		Encoder: setup.Autoencoder().EncoderSpecs(), Classifier: setup.Classifier, Networks: method.EachAndSoup(Stages),
	}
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
