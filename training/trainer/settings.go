package trainer

import (
	"cmp"
	"errors"
	"math"
	"runtime"
)

const (
	// referenceBatch is the batch size at which the peak learning rate equals the base rate.
	referenceBatch = 256
	// maxLanes bounds memory, as each lane holds its own activations and gradients.
	maxLanes = 16
)

// Settings are the length, batches and optimiser of one phase of training.
type Settings struct {
	Epochs int `json:"epochs" yaml:"epochs"`
	// MaxImages, unless 0, shortens the phase to about this many images, so that its time is bounded.
	MaxImages int `json:"max_images" yaml:"max_images"`
	Batch     int `json:"batch" yaml:"batch"`
	// MicroBatch is the number of images that one lane computes at once. It sets memory and speed, not the method.
	MicroBatch int `json:"micro_batch" yaml:"micro_batch"`
	// GPUMicroBatch takes its place on a GPU, where 0 is the whole batch.
	GPUMicroBatch int     `json:"gpu_micro_batch" yaml:"gpu_micro_batch"`
	BaseRate      float64 `json:"base_rate" yaml:"base_rate"`
	MinRate       float64 `json:"min_rate" yaml:"min_rate"`
	// ConstantRate trains at BaseRate itself throughout, whatever the batch.
	ConstantRate bool `json:"constant_rate" yaml:"constant_rate"`
	// Warmup is the share of each cycle in which the rate climbs from 0 to its peak.
	Warmup      float64    `json:"warmup" yaml:"warmup"`
	Betas       [2]float64 `json:"betas" yaml:"betas,flow"`
	WeightDecay float64    `json:"weight_decay" yaml:"weight_decay"`
}

// Validate reports the first setting that cannot work.
func (s Settings) Validate() error {
	isShare := func(value float64) bool { return value >= 0 && value < 1 }
	switch {
	case s.Epochs < 1 || s.Batch < 1 || s.MicroBatch < 1:
		return errors.New("epochs, batch and micro_batch must be at least 1")
	case s.MaxImages < 0 || s.GPUMicroBatch < 0:
		return errors.New("max_images and gpu_micro_batch must not be negative")
	case s.BaseRate == 0 || !isShare(s.BaseRate) || !isShare(s.MinRate):
		return errors.New("base_rate must be above 0, min_rate at least 0, and both below 1")
	case !isShare(s.Warmup) || !isShare(s.Betas[0]) || !isShare(s.Betas[1]) || !isShare(s.WeightDecay):
		return errors.New("warmup, betas and weight_decay must be at least 0 and below 1")
	}
	return nil
}

// Lanes is how many micro-batches are computed side by side. A core does more on one of its own than on a
// share of every operator of another's.
func (s Settings) Lanes() int {
	return min(runtime.GOMAXPROCS(0), (s.Batch+s.MicroBatch-1)/s.MicroBatch, maxLanes)
}

// MicroBatchOn is the number of images that a GPU, or else a lane, takes at once.
func (s Settings) MicroBatchOn(gpu bool) int {
	if gpu {
		return cmp.Or(s.GPUMicroBatch, s.Batch)
	}
	return s.MicroBatch
}

// Length returns the number of epochs over a set of images, no fewer than minEpochs, and the images in each.
// An epoch is a sample of the set only where MaxImages allows no whole ones.
func (s Settings) Length(images, minEpochs int) (epochs, perEpoch int) {
	epochs = max(s.Epochs, minEpochs)
	switch {
	case s.MaxImages == 0 || s.MaxImages >= epochs*images:
		return epochs, images
	case s.MaxImages >= minEpochs*images:
		return (s.MaxImages + images/2) / images, images
	default:
		return minEpochs, max(1, s.MaxImages/minEpochs)
	}
}

// Rate is the learning rate at a step, counted from 0, of a cycle: a linear warm-up, then half a cosine.
func (s Settings) Rate(step, steps int) float64 {
	if s.ConstantRate {
		return s.BaseRate
	}
	peak := s.BaseRate * float64(s.Batch) / referenceBatch
	floor := min(s.MinRate, peak)
	progress := float64(step) / float64(steps)
	if progress < s.Warmup {
		// A cycle of one step would otherwise learn nothing.
		if steps == 1 {
			return peak
		}
		return peak * progress / s.Warmup
	}
	return floor + (peak-floor)*(1+math.Cos(math.Pi*(progress-s.Warmup)/(1-s.Warmup)))/2
}
