package explain

import (
	"context"
	"image"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/network"
)

// member is a network of the model, ready to run.
type member struct {
	*models.Store
	scores, features *model.Exec
	// gradCAM has a computation for each class, of which only those that run are built.
	gradCAM []*model.Exec
}

// ensemble is one network, or several whose results are averaged.
type ensemble []member

func newMember(n export.Network) (m member, err error) {
	if err := n.Weights.Check(network.Stored(n.Classifier)); err != nil {
		return m, err
	}
	if m.Store, err = models.NewStore(models.CPU(), n.Weights); err != nil {
		return m, err
	}
	classifier := n.Classifier
	compile := func(pick func(network.Outputs) *graph.Node) (exec *model.Exec) {
		if err == nil {
			exec, err = m.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
				return []*graph.Node{pick(classifier.Forward(p, inputs[0], network.Mode{}))}
			})
		}
		return exec
	}
	m.scores = compile(func(out network.Outputs) *graph.Node { return out.Scores })
	m.features = compile(func(out network.Outputs) *graph.Node { return out.Features })
	for class := range classifier.Describe().Classes {
		m.gradCAM = append(m.gradCAM, compile(func(out network.Outputs) *graph.Node { return out.GradCAM(class) }))
	}
	return m, err
}

func (e ensemble) close() {
	for _, m := range e {
		m.Close()
	}
}

func (e ensemble) scores(input *image.Gray) ([]float32, error) {
	return e.mean(input, func(m member) *model.Exec { return m.scores })
}

func (e ensemble) gradCAM(input *image.Gray, class int) ([]float32, error) {
	return e.mean(input, func(m member) *model.Exec { return m.gradCAM[class] })
}

func (e ensemble) mean(input *image.Gray, of func(member) *model.Exec) (mean []float32, err error) {
	for _, m := range e {
		values, err := models.Run(of(m), models.Batch([]*image.Gray{input}))
		if err != nil {
			return nil, err
		}
		if mean == nil {
			mean = make([]float32, len(values))
		}
		for i, value := range values {
			mean[i] += value / float32(len(e))
		}
	}
	return mean, nil
}

// features gives a row for each input: the vectors that the members' heads read, end to end.
func (e ensemble) features(ctx context.Context, inputs []*image.Gray) ([][]float64, error) {
	rows := make([][]float64, len(inputs))
	for _, m := range e {
		values, err := models.Predict(ctx, m.features, inputs)
		if err != nil {
			return nil, err
		}
		for i, value := range values {
			row := &rows[i/(len(values)/len(rows))]
			*row = append(*row, float64(value))
		}
	}
	return rows, nil
}
