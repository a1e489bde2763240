package distil

import (
	"context"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/metrics"
)

// Teacher is an ensemble, and the network that its student starts from.
type Teacher struct {
	bundle.Model
	Start string
}

// Choose finds the ensemble with the highest weighted AUPRC on the validation images. The smaller wins a tie.
// The networks are those that export will be given, in that order.
func (j Job) Choose(ctx context.Context, networks []string) (teacher Teacher, err error) {
	labels, scores := j.Finetuning.ValidationLabels(), export.Scores{}
	candidates := export.Candidates(networks)
	for _, name := range candidates {
		if scores[name], err = j.validationScores(ctx, name); err != nil {
			return Teacher{}, fmt.Errorf("scoring %s: %w", name, err)
		}
	}
	best := func(among []bundle.Model) bundle.Model {
		summaries := make([]metrics.Summary, len(among))
		for i, model := range among {
			summaries[i] = metrics.Rank(scores.Mean(model), labels)
		}
		return among[metrics.Greedy(summaries, 1)[0]]
	}
	teacher = Teacher{Model: best(export.Greedy(candidates, scores, labels)), Start: export.Soup}
	if j.Start == fromBest || !slices.Contains(networks, export.Soup) {
		var members []bundle.Model
		for _, name := range teacher.Members {
			members = append(members, bundle.Model{Name: name})
		}
		teacher.Start = best(members).Name
	}
	return teacher, nil
}

func (j Job) validationScores(ctx context.Context, name string) ([]float32, error) {
	set, err := j.Read(name)
	if err != nil {
		return nil, err
	}
	store, err := models.NewStore(j.Finetuning.Backend, set)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	predict, err := j.Finetuning.Predictor(store, func(out network.Outputs) *graph.Node { return out.Scores })
	if err != nil {
		return nil, err
	}
	return predict(ctx)
}

// frozen holds the weights of each member under its name.
func (j Job) frozen(teacher Teacher) (weights.Set, error) {
	all := weights.Set{}
	for _, member := range teacher.Members {
		set, err := j.Read(member)
		if err != nil {
			return nil, err
		}
		for name, tensor := range set {
			all[member+"."+name] = tensor
		}
	}
	return all, nil
}

// softScores is the mean of the members' scores at the job's temperature.
func (j Job) softScores(p models.Params, teacher Teacher, images *graph.Node) *graph.Node {
	classifier := j.Finetuning.Network
	var scores []*graph.Node
	for _, member := range teacher.Members {
		logits := classifier.Forward(p.In(member), images, network.Mode{}).Logits
		scores = append(scores, classifier.Describe().Scores(graph.DivScalar(logits, j.Temperature)))
	}
	return graph.StopGradient(graph.ReduceMean(graph.Stack(scores, 0), 0))
}
