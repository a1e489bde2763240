// Package gxmae is the texture-guided masked autoencoder (Web Intelligence, DOI 10.3233/WEB-240279). It adds three
// ideas to the plain one: a curriculum from simple textures to rich ones, a CNN before the patch map, which is the
// recipe's model.stem, and losses on co-occurrence matrices. The structure is the paper's, and the numbers are ours.
package gxmae

import (
	"context"
	"errors"
	"fmt"

	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/pretrain"
	"github.com/currimae/currimae/training/trainer"
)

// Bounds far above the defaults. The texture losses hold several values for each pixel and level.
const (
	maxStages = 16
	maxLevels = 64
)

// Settings are the mask, and the curriculum and the texture losses with their switches.
type Settings struct {
	// Masking is the percentage of patches hidden.
	Masking int `json:"masking" yaml:"masking"`

	Curriculum       bool `json:"curriculum" yaml:"curriculum"`
	CurriculumStages int  `json:"curriculum_stages" yaml:"curriculum_stages"`
	CurriculumLevels int  `json:"curriculum_levels" yaml:"curriculum_levels"`

	Texture       bool    `json:"texture" yaml:"texture"`
	TextureWeight float64 `json:"texture_weight" yaml:"texture_weight"`
	TextureLevels int     `json:"texture_levels" yaml:"texture_levels"`
}

// Validate implements method.Method.
func (s Settings) Validate(setup method.Setup) error {
	switch {
	case s == Settings{}:
		return errors.New("the recipe has no settings for it: start from the recipe gxmae or gxmae-small")
	case s.CurriculumStages < 1 || s.CurriculumStages > maxStages:
		return fmt.Errorf("curriculum_stages must be from 1 to %d", maxStages)
	case min(s.CurriculumLevels, s.TextureLevels) < 2 || max(s.CurriculumLevels, s.TextureLevels) > maxLevels:
		return fmt.Errorf("curriculum_levels and texture_levels must be from 2 to %d", maxLevels)
	case !(s.TextureWeight >= 0 && s.TextureWeight <= 1000):
		return errors.New("texture_weight must be from 0 to 1000")
	case s.Texture && setup.Model.Patch < 2:
		return errors.New("the texture losses need patches of at least 2 pixels")
	}
	return setup.ValidateMasking(s.Masking)
}

// Plan fine-tunes the encoder that the last stage leaves.
func (s Settings) Plan(setup method.Setup) method.Plan {
	stages := 1
	if s.Curriculum {
		stages = s.CurriculumStages
	}
	return method.Plan{
		Stages: stages, View: pretrain.View(setup.Preprocess),
		Pretrain: func(ctx context.Context, in pretrain.Input) (_ []pretrain.Stage, err error) {
			lessons := []trainer.Labelled{in.Images}
			if s.Curriculum {
				if lessons, err = curriculum(ctx, in.Images, stages, s.CurriculumLevels); err != nil {
					return nil, err
				}
			}
			return s.stages(setup, in, lessons), nil
		},
		Encoder: setup.Autoencoder().EncoderSpecs(), Classifier: setup.Classifier, Networks: method.Last("gxmae", stages),
	}
}

// stages gives each lesson an equal share of the epochs, under one arc of the rate.
func (s Settings) stages(setup method.Setup, in pretrain.Input, lessons []trainer.Labelled) (stages []pretrain.Stage) {
	total := 0
	for _, lesson := range lessons {
		total += lesson.Len()
	}
	meanLength := total / len(lessons)
	epochs, meanPerEpoch := setup.Pretrain.Length(meanLength, len(lessons))
	for i, lesson := range lessons {
		in.Images = lesson
		first, end := epochs*i/len(lessons), epochs*(i+1)/len(lessons)
		name := fmt.Sprintf("stage %d (%d images)", i+1, lesson.Len())
		stage := setup.Masked(in).Stage(name, s.Masking, end-first, max(lesson.Len()*meanPerEpoch/meanLength, 1))
		// The rate follows the epoch, so the other stages' epochs count as if they had this one's steps.
		steps := stage.Steps() / stage.Passes
		stage.Before, stage.After = first*steps, (epochs-end)*steps
		if s.Texture {
			stage.Objective = s.objective(setup.Autoencoder())
		}
		stages = append(stages, stage)
	}
	return stages
}
