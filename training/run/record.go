package run

import (
	"cmp"
	"encoding/json"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/recipe"
	"github.com/currimae/currimae/training/trainer"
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
	// PretrainLabels is the fingerprint of the pretraining images' labels and landmarks, where the method reads them.
	PretrainLabels string `json:"pretrain_labels,omitempty"`
	// Init is the SHA-256 of each of the recipe's init files, which may move.
	Init []string `json:"init,omitempty"`
	// FinetuneSkips is the fingerprint of the places of the unreadable images. PretrainData simply lacks them.
	FinetuneSkips string `json:"finetune_skips,omitempty"`
	// Versions are those of the programs that have trained in the run, which any version may resume.
	Versions []string `json:"versions"`
	// Devices are those that it has been trained on. Like the micro-batch, they decide only speed and rounding.
	Devices []string `json:"devices"`
}

// pretraining is what snapshots depend on.
func (r Record) pretraining() map[string]any {
	own := r.own()
	delete(own, "finetune")
	inputs := map[string]any{
		"the seed": r.PretrainSeed, "the precision": r.PretrainPrecision, "the pretraining data": r.PretrainData,
		"the labelling of the pretraining data": r.PretrainLabels, "the init data": r.Init,
		"method": r.Recipe.Method, "model": r.Recipe.Model, "preprocess": r.Recipe.Preprocess, r.Recipe.Method: own,
	}
	if r.Recipe.Own() != nil && r.Recipe.Plan().Pretrain != nil {
		r.Recipe.Pretrain.Settings = r.deciding(r.Recipe.Pretrain.Settings)
		inputs["pretrain"] = r.Recipe.Pretrain
	}
	return inputs
}

// finetuning is what fine-tuned networks depend on.
func (r Record) finetuning() map[string]any {
	r.Recipe.Finetune.Settings = r.deciding(r.Recipe.Finetune.Settings)
	inputs := r.pretraining()
	inputs["the fine-tuning seed"], inputs["the labelled data"], inputs["finetune"] = r.FinetuneSeed, r.FinetuneData, r.Recipe.Finetune
	inputs["the unreadable part of the labelled data"] = r.FinetuneSkips
	inputs["the precision of fine-tuning"], inputs[r.Recipe.Method] = r.FinetunePrecision, r.own()
	return inputs
}

// distilling is what else the student depends on. It may be left out of the bundle and taken in again.
func (r Record) distilling() map[string]any {
	r.Recipe.Student.Enabled = false
	return map[string]any{"student": r.Recipe.Student}
}

// own is the tree of the method's settings.
func (r Record) own() (tree map[string]any) {
	text, _ := json.Marshal(r.Recipe.Own()) // what cannot be stored fails when the record is
	_ = json.Unmarshal(text, &tree)
	return tree
}

// deciding leaves out the micro-batches, which decide only memory and speed, unless BatchNorm normalises over them.
func (r Record) deciding(s trainer.Settings) trainer.Settings {
	if !r.hasBatchNorm() {
		s.MicroBatch, s.GPUMicroBatch = 0, 0
	}
	return s
}

func (r Record) hasBatchNorm() bool {
	signature := network.Signature{Input: r.Recipe.Preprocess, Classes: 1}
	return r.Recipe.Own() != nil && len(r.Recipe.Plan().Classifier(signature).Statistics()) > 0
}

// normalising is what else the rest of a stage depends on: the device picks one of the two micro-batches.
func (r Record) normalising(phase Phase) map[string]any {
	if !r.hasBatchNorm() {
		return nil
	}
	s := r.Recipe.Finetune.Settings
	if phase == Pretraining {
		s = r.Recipe.Pretrain.Settings
	}
	onGPU := len(r.Devices) > 0 && r.Devices[len(r.Devices)-1] == models.DeviceCUDA
	return map[string]any{"BatchNorm's micro-batch on the device": min(s.MicroBatchOn(onGPU), s.Batch)}
}

// OtherPretraining names the first difference between the pretraining of two recipes, if there is one.
func OtherPretraining(before, now recipe.Recipe) error {
	return changed(Record{Recipe: before}.pretraining(), Record{Recipe: now}.pretraining())
}

// OtherTraining names the first setting by which a recipe and a precision would train other networks than the run's.
func (r Record) OtherTraining(now recipe.Recipe, precision string) error {
	other := r
	other.Recipe, other.PretrainPrecision, other.FinetunePrecision = now, precision, precision
	split := func(r recipe.Recipe) map[string]any {
		return map[string]any{"task": r.Task, "validation": r.Validation}
	}
	if err := cmp.Or(changed(r.finetuning(), other.finetuning()), changed(split(r.Recipe), split(now))); err != nil || !r.Recipe.HasStudent() {
		return err
	}
	return changed(r.distilling(), other.distilling())
}

// PretrainingKey is the same for recipes that make the same snapshots of the same data under the same seed.
func PretrainingKey(r recipe.Recipe) string {
	text, _ := json.Marshal([]any{Record{Recipe: r}.pretraining(), r.Task, r.Validation}) // as in own
	return dataset.Fingerprint([]string{string(text)})[:12]
}
