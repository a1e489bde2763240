package trainer

import (
	"sync"

	"github.com/gomlx/gomlx/ml/model"
	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/models"
)

// runner runs computations that assign to one store, side by side. GoMLX builds a graph at its first run with
// inputs of some shape, and then reads every variable of the store, so that run must be alone.
type runner struct {
	store sync.RWMutex
	built sync.Map
}

// run is models.Run, for inputs whose shapes depend only on the number of images.
func (r *runner) run(exec *model.Exec, images int, inputs ...any) ([]float32, error) {
	lock := r.store.RLocker()
	if _, built := r.built.LoadOrStore([2]any{exec, images}, true); !built {
		lock = &r.store
	}
	lock.Lock()
	defer lock.Unlock()
	return models.Run(exec, inputs...)
}

// runAll is for computations that take no images.
func (r *runner) runAll(execs []*model.Exec, inputs ...any) error {
	var group errgroup.Group
	for _, exec := range execs {
		group.Go(func() error {
			_, err := r.run(exec, 0, inputs...)
			return err
		})
	}
	return group.Wait()
}
