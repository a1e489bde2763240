package trainer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/currimae/currimae/models/weights"
)

// Keeping is a rule for the epoch whose weights are kept. The zero value keeps the earliest with the lowest cost.
type Keeping struct {
	// Choose is called after each validation with the costs of all so far, and returns the index of one: the same as
	// before, or one of the last Window.
	Choose func(costs []float64) int
	Window int
}

// keep applies the cycle's rule after a validation. It leaves the sets of earlier checkpoints as they are.
func (f *fitting) keep(latest weights.Set) error {
	history := &f.now.History
	var costs []float64
	for _, point := range history.Curve {
		if point.Validation != nil {
			costs = append(costs, *point.Validation)
		}
	}
	chosen := slices.Index(costs, slices.Min(costs))
	if f.Keeping.Choose != nil {
		chosen = f.Keeping.Choose(costs)
	}
	now := history.Epochs + 1
	epoch := now - (len(costs) - 1 - chosen)
	recent := map[int]weights.Set{now: latest}
	maps.Copy(recent, f.now.Recent)
	if epoch != history.BestEpoch {
		if recent[epoch] == nil {
			return fmt.Errorf("the rule keeps epoch %d, which is outside its window at epoch %d", epoch, now)
		}
		f.now.Best, history.BestEpoch, history.BestCost = recent[epoch], epoch, costs[chosen]
	}
	maps.DeleteFunc(recent, func(epoch int, _ weights.Set) bool { return epoch <= now+1-f.Keeping.Window })
	if len(recent) > 0 {
		f.now.Recent = recent
	}
	return nil
}
