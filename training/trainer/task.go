package trainer

import (
	"context"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/weights"
)

// Objective is a network's weights and what training makes small.
type Objective struct {
	// Specs declares the weights that gradients train, and Statistics the running statistics of BatchNorm.
	Specs, Statistics []weights.Spec
	// Frozen is weights that Loss reads and nothing changes, such as a teacher's. They are no part of the State.
	Frozen weights.Set
	// Terms names the parts of the loss that the curves show apart.
	Terms []string
	Loss  func(p models.Params, inputs []*graph.Node) Outcome
}

// Outcome is what an Objective finds in one micro-batch.
type Outcome struct {
	// Loss and each of the Terms is a mean over the images.
	Loss  *graph.Node
	Terms []*graph.Node
	// Statistics holds the micro-batch's value of each running statistic, by its name.
	Statistics map[string]*graph.Node
}

// Minimise is the Objective of a loss with no terms and no statistics.
func Minimise(specs []weights.Spec, loss Loss) Objective {
	return Objective{Specs: specs, Loss: func(p models.Params, inputs []*graph.Node) Outcome { return Outcome{Loss: loss(p, inputs)} }}
}

// Stored declares the weights of a State.
func (o Objective) Stored() []weights.Spec { return slices.Concat(o.Specs, o.Statistics) }

// Task is all that a cycle of training needs but a device and the weights to start from.
type Task struct {
	Objective
	Optimiser AdamW
	Cycle
}

// Open returns a trainer at the task's checkpoint, or else at start. The caller closes it.
func (task Task) Open(backend compute.Backend, start State) (*Trainer, error) {
	return New(backend, task.Objective, task.Resume.State(start), task.Optimiser, task.Lanes())
}

// Run trains to the end of the cycle.
func (task Task) Run(ctx context.Context, backend compute.Backend, start State) (Checkpoint, error) {
	t, err := task.Open(backend, start)
	if err != nil {
		return Checkpoint{}, err
	}
	defer t.Close()
	return t.Fit(ctx, task.Cycle)
}
