package study

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// summary is the study's JSON.
type summary struct {
	Format int `json:"format"`
	// Complete is false while Unfinished names some tasks.
	Complete   bool     `json:"complete"`
	Tasks      int      `json:"tasks"`
	Unfinished []string `json:"unfinished"`
	Seeds      []uint   `json:"seeds"`
	subject
	// Truths and Calls name the rows and columns of the confusion matrices.
	Truths []string `json:"confusion_rows"`
	Calls  []string `json:"confusion_columns"`
	Rows   []*row   `json:"models"`
}

// row is one model of one variant, over the seeds that are finished.
type row struct {
	Variant string             `json:"variant"`
	Model   string             `json:"model"`
	Seeds   []uint64           `json:"seeds"`
	Figures map[string]*spread `json:"figures"`
	// Counts is the sum of the seeds' confusion matrices. Each row of Shares sums to 1, or is null for want of images.
	Counts [][]int     `json:"confusion_counts"`
	Shares [][]float64 `json:"confusion_shares"`
}

// spread is a figure under each seed. Its deviation is the sample's, which one value does not have.
type spread struct {
	Mean      float64   `json:"mean"`
	Deviation *float64  `json:"deviation"`
	Values    []float64 `json:"values"`
}

func (s *spread) add(value float64) {
	s.Values = append(s.Values, value)
	if s.Mean = stat.Mean(s.Values, nil); len(s.Values) > 1 {
		s.Deviation = new(stat.StdDev(s.Values, nil))
	}
}

func (s *Study) summarise() (*summary, error) {
	sum := &summary{Format: format, Tasks: len(s.tasks), Unfinished: []string{}, Seeds: s.Seeds}
	for _, t := range s.tasks {
		found, err := t.readResult()
		switch {
		case err != nil:
			return nil, err
		case found == nil:
			sum.Unfinished = append(sum.Unfinished, fmt.Sprintf("%s seed %d", t.variant, *t.Seed))
		case sum.Rows != nil && !reflect.DeepEqual(sum.subject, found.subject):
			return nil, fmt.Errorf("%s was tested on other classes or images than the tasks before it", t.Out)
		default:
			sum.add(t.variant, *t.Seed, found)
		}
	}
	if sum.Rows == nil {
		return nil, errors.New("no task of the study has finished yet")
	}
	sum.Complete = len(sum.Unfinished) == 0
	return sum, nil
}

func (s *summary) add(variant string, seed uint64, found *result) {
	s.subject = found.subject
	s.Truths, s.Calls = s.sides()
	for _, model := range found.Models {
		place := slices.IndexFunc(s.Rows, func(r *row) bool { return r.Variant == variant && r.Model == model.Name })
		if place < 0 {
			place, s.Rows = len(s.Rows), append(s.Rows, &row{Variant: variant, Model: model.Name, Figures: map[string]*spread{}})
		}
		s.Rows[place].add(seed, model)
	}
}

func (r *row) add(seed uint64, model measured) {
	r.Seeds = append(r.Seeds, seed)
	for key, value := range model.Figures {
		if r.Figures[key] == nil {
			r.Figures[key] = &spread{}
		}
		r.Figures[key].add(value)
	}
	r.Shares = make([][]float64, len(model.Confusion))
	for truth, counts := range model.Confusion {
		if truth == len(r.Counts) {
			r.Counts = append(r.Counts, make([]int, len(counts)))
		}
		total := 0
		for call, count := range counts {
			r.Counts[truth][call] += count
			total += r.Counts[truth][call]
		}
		for call := 0; call < len(counts) && total > 0; call++ {
			r.Shares[truth] = append(r.Shares[truth], float64(r.Counts[truth][call])/float64(total))
		}
	}
}
