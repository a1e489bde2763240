package finetune

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/training/augment"
	"github.com/currimae/currimae/training/trainer"
)

// Which epoch's weights are kept.
const (
	keepBest = "best" // the lowest validation loss for multi-label, the highest accuracy for multiclass
	keepLast = "last"
)

// Settings are the fine-tuning part of a recipe.
type Settings struct {
	trainer.Settings `yaml:",inline"`
	Pooling          vit.Pooling `json:"pooling" yaml:"pooling"`
	// LayerDecay multiplies the learning rate once for each layer below the head.
	LayerDecay float64 `json:"layer_decay" yaml:"layer_decay"`
	// DropPath is the chance that the last block drops a residual branch. It falls to 0 at the first block.
	DropPath float64 `json:"drop_path" yaml:"drop_path"`
	// Share is the part of the training images that is fine-tuned on.
	Share float64 `json:"share" yaml:"share"`
	// BalanceLabels weighs the positives of each label of a multi-label task by negatives over positives.
	BalanceLabels bool           `json:"balance_labels" yaml:"balance_labels"`
	Keep          string         `json:"keep" yaml:"keep"`
	Augment       augment.Policy `json:"augment" yaml:"augment"`
}

// Validate reports the first setting that cannot work.
func (s Settings) Validate() error {
	switch {
	case s.Pooling != vit.TokenPooling && s.Pooling != vit.MeanPooling:
		return fmt.Errorf("pooling must be token or mean, not %q", s.Pooling)
	case s.Keep != keepBest && s.Keep != keepLast:
		return fmt.Errorf("keep must be best or last, not %q", s.Keep)
	case !(s.LayerDecay > 0 && s.LayerDecay <= 1):
		return errors.New("layer_decay must be above 0 and at most 1")
	case !(s.Share > 0 && s.Share <= 1):
		return errors.New("share must be above 0 and at most 1")
	case !(s.DropPath >= 0 && s.DropPath < 1):
		return errors.New("drop_path must be at least 0 and below 1")
	}
	return cmp.Or(s.Settings.Validate(), s.Augment.Validate())
}

// optimiser slows the lower layers, and spares biases, norms, the class token and the positions from decay.
func (s Settings) optimiser(classifier network.Classifier) trainer.AdamW {
	return trainer.AdamW{Betas: s.Betas, Rule: func(name string, shape []int) trainer.Rule {
		rule := trainer.Rule{RateScale: math.Pow(s.LayerDecay, float64(classifier.Below(name)))}
		if len(shape) > 1 && name != vit.ClassToken && name != vit.PositionTable {
			rule.WeightDecay = s.WeightDecay
		}
		return rule
	}}
}
