package run

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/currimae/currimae/training/recipe"
)

// Format is the version of the run folder that this release writes.
const Format = 1

// Record is everything that decides a run's weights.
type Record struct {
	Format            int           `json:"format"`
	Recipe            recipe.Recipe `json:"recipe"`
	PretrainSeed      uint64        `json:"pretrain_seed"`
	FinetuneSeed      uint64        `json:"finetune_seed"`
	PretrainPrecision string        `json:"pretrain_precision"`
	FinetunePrecision string        `json:"finetune_precision"`
	// Data is where the labelled images were, and From the run whose snapshots are fine-tuned, if not this one.
	Data string `json:"data,omitempty"`
	From string `json:"from,omitempty"`
	// The fingerprints of the images that each phase reads. The second covers their labels and split too.
	PretrainData string `json:"pretrain_data"`
	FinetuneData string `json:"finetune_data,omitempty"`
	// FinetuneSkips is the fingerprint of the places of the unreadable images. PretrainData simply lacks them.
	FinetuneSkips string `json:"finetune_skips,omitempty"`
	// Versions are those of the programs that have trained in the run, which any version may resume.
	Versions []string `json:"versions"`
	// Devices are those that it has been trained on. Like the micro-batch, they decide only speed and rounding.
	Devices []string `json:"devices"`
}

// pretraining is what snapshots depend on. The micro-batch may change, as it decides only memory and speed.
func (r Record) pretraining() map[string]any {
	r.Recipe.Pretrain.MicroBatch, r.Recipe.Pretrain.GPUMicroBatch = 0, 0
	return map[string]any{
		"the seed": r.PretrainSeed, "the precision": r.PretrainPrecision, "the pretraining data": r.PretrainData,
		"model": r.Recipe.Model, "preprocess": r.Recipe.Preprocess, "pretrain": r.Recipe.Pretrain,
	}
}

// finetuning is what fine-tuned networks depend on.
func (r Record) finetuning() map[string]any {
	r.Recipe.Finetune.MicroBatch, r.Recipe.Finetune.GPUMicroBatch = 0, 0
	inputs := r.pretraining()
	inputs["the fine-tuning seed"], inputs["the labelled data"], inputs["finetune"] = r.FinetuneSeed, r.FinetuneData, r.Recipe.Finetune
	inputs["the unreadable part of the labelled data"] = r.FinetuneSkips
	inputs["the precision of fine-tuning"] = r.FinetunePrecision
	return inputs
}

// changed returns an error that names the first input that differs.
func changed(before, now map[string]any) error {
	var trees [2]any
	for i, inputs := range []map[string]any{before, now} {
		text, err := json.Marshal(inputs)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(text, &trees[i]); err != nil {
			return err
		}
	}
	return firstDifference("", trees[0], trees[1])
}

func firstDifference(path string, before, now any) error {
	branches, isTree := before.(map[string]any)
	if !isTree {
		if reflect.DeepEqual(before, now) {
			return nil
		}
		if strings.HasSuffix(path, " data") { // a fingerprint tells a person nothing
			return fmt.Errorf("%s has changed", path[1:])
		}
		return fmt.Errorf("%s was %v and is now %v", path[1:], before, now)
	}
	for _, key := range slices.Sorted(maps.Keys(branches)) {
		if err := firstDifference(path+"."+key, branches[key], now.(map[string]any)[key]); err != nil {
			return err
		}
	}
	return nil
}
