package distil

import (
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/modeltest"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/augment"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/trainer"
)

// firstClass labels every image but the first with the first class.
type firstClass struct{ trainer.InMemory }

func (firstClass) Labels(i int) []bool { return []bool{i > 0, i == 0} }

// constants has networks that give every image the same logits.
func constants(task bundle.Task, s Settings, logits map[string][]float32) Job {
	classifier := network.ViT{Classifier: vit.Classifier{Encoder: modeltest.Encoder(), Task: task, Classes: 2}}
	data := firstClass{phantom.Series(12, 4)}
	s.Length, s.Rate = 1, 1
	return Job{
		Settings: s,
		Finetuning: finetune.Job{
			Settings: finetune.Settings{
				Settings:   trainer.Settings{Epochs: 1, Batch: 4, MicroBatch: 2, BaseRate: 0.1, Betas: [2]float64{0.9, 0.99}},
				LayerDecay: 1, BalanceLabels: true, Augment: augment.Policy{MinArea: 1},
			},
			Backend: models.CPU(), Network: classifier, Train: data, Validation: data, Progress: io.Discard,
		},
		Read: func(name string) (weights.Set, error) {
			set := modeltest.Weights(classifier.Specs(), 1)
			clear(set["head.weight"].Data)
			copy(set["head.bias"].Data, logits[name])
			return set, nil
		},
	}
}

func TestTheTargetIsTheMeanOfScoresAndTheLabelsOfPlainViews(t *testing.T) {
	logits := map[string][]float32{"a": {4, 0}, "b": {-1, 0}, "soup": {1, 0}}
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	for _, c := range []struct {
		Settings
		labels float64
	}{
		{Settings{Temperature: 1}, 0}, {Settings{Temperature: 2, Labels: 0.4}, 0.4},
		{Settings{Temperature: 1, Labels: 1, Mixup: 1}, 0}, {Settings{Temperature: 1, Labels: 1, Unlabeled: 1}, 0},
	} {
		target := c.labels*0.75 + (1-c.labels)*(sigmoid(4/c.Temperature)+sigmoid(-1/c.Temperature))/2
		want := -target*math.Log(sigmoid(1/c.Temperature)) - (1-target)*math.Log(sigmoid(-1/c.Temperature))
		for task, want := range map[bundle.Task]float64{bundle.MultiClass: want, bundle.MultiLabel: (want + math.Ln2) / 2} {
			job := constants(task, c.Settings, logits)
			job.More = trainer.InMemory(phantom.Series(20, 2))
			end, err := job.Run(t.Context(), Teacher{Model: bundle.Model{Members: []string{"a", "b"}}, Start: "soup"}, trainer.Resume{})
			require.NoError(t, err)
			require.InDelta(t, want, end.History.Loss, 1e-5, "%s %+v", task, c)
			require.NoError(t, end.Best.Check(job.Finetuning.Network.Specs()))
		}
	}
}

func TestTheSmallerEnsembleWinsATieAndHoldsNoSoupOrStudent(t *testing.T) {
	networks := []string{"soup", "student", "a", "b", "c", "d"}
	for start, want := range map[string]string{fromSoup: "soup", fromBest: "a"} {
		teacher, err := constants(bundle.MultiClass, Settings{Start: start}, nil).Choose(t.Context(), slices.Clone(networks))
		require.NoError(t, err)
		require.Equal(t, Teacher{Model: bundle.Model{Name: "ge2", Members: []string{"a", "b"}}, Start: want}, teacher)
	}
}
