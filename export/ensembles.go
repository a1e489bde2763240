package export

import (
	"slices"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/metrics"
)

// Names of the networks that join no greedy ensemble.
const (
	// Soup was fine-tuned from the mean of the snapshots.
	Soup = "soup"
	// Student was distilled from an ensemble.
	Student = "student"
)

// Scores holds, under each network's name, a row of scores for each image.
type Scores map[string][]float32

// Mean is the scores of a network or an ensemble.
func (scores Scores) Mean(model bundle.Model) []float32 {
	networks := model.Networks()
	mean := make([]float32, len(scores[networks[0]]))
	for _, network := range networks {
		for i, score := range scores[network] {
			mean[i] += score / float32(len(networks))
		}
	}
	return mean
}

// Candidates are those of the networks that may join a greedy ensemble.
func Candidates(networks []string) []string {
	return slices.DeleteFunc(slices.Clone(networks), func(name string) bool { return name == Soup || name == Student })
}

// Greedy makes GE2 and GE3 of the candidates with the best validation AUPRC and, from four on, one of all.
// With no scores, they hold the first candidates.
func Greedy(candidates []string, scores Scores, labels [][]bool) (ensembles []bundle.Model) {
	summaries := make([]metrics.Summary, len(candidates))
	for i, candidate := range candidates {
		if scores != nil {
			summaries[i] = metrics.Rank(scores[candidate], labels)
		}
	}
	for _, kind := range []struct {
		name string
		size int
	}{{"ge2", 2}, {"ge3", 3}, {"all", max(4, len(candidates))}} {
		if kind.size > len(candidates) {
			break
		}
		ensemble := bundle.Model{Name: kind.name}
		for _, place := range metrics.Greedy(summaries, kind.size) {
			ensemble.Members = append(ensemble.Members, candidates[place])
		}
		ensembles = append(ensembles, ensemble)
	}
	return ensembles
}
