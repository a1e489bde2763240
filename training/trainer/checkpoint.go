package trainer

import (
	"time"

	"github.com/prometheus/procfs"

	"github.com/currimae/currimae/models/weights"
)

// curvePoints is about how many points a cycle's curve has, unless it has more epochs.
const curvePoints = 200

// Checkpoint is all that decides the rest of a cycle, or what a finished one leaves.
type Checkpoint struct {
	State
	// Best is the weights after the epoch History.BestEpoch, or nil before the first validation.
	Best weights.Set
	// Recent is the weights after those epochs that the cycle's Keeping may yet choose.
	Recent  map[int]weights.Set
	History History
}

// Resume lets a cycle outlive its process. The zero value starts at the beginning and saves nothing.
type Resume struct {
	// From is the cycle's latest checkpoint, if it has one.
	From *Checkpoint
	// Save is called when Every has passed, and when the cycle is interrupted or loses its input.
	Save  func(Checkpoint) error
	Every time.Duration
}

// State is what to make the cycle's Trainer from, given the state at the cycle's beginning.
func (r Resume) State(beginning State) State {
	if r.From != nil {
		return r.From.State
	}
	return beginning
}

// History is how far a cycle has come, and at what cost.
type History struct {
	// Steps and Epochs count those that are finished, an epoch with its validation.
	Steps  int `json:"steps"`
	Epochs int `json:"epochs"`
	// Loss is the mean over the latest epoch.
	Loss float64 `json:"loss"`
	// BestEpoch counts from 1, and is the one that the cycle's Keeping chose.
	BestEpoch int     `json:"best_epoch,omitempty"`
	BestCost  float64 `json:"best_cost,omitempty"`
	// Seconds covers steps and validation, but not saving, nor work that a kill lost. InputSeconds is the part of
	// it spent waiting for images.
	Seconds         float64 `json:"seconds"`
	InputSeconds    float64 `json:"input_seconds"`
	SecondsPerEpoch float64 `json:"seconds_per_epoch"`
	// PeakBytes is the most resident memory seen after a step, without mapped files such as the image cache.
	PeakBytes uint64 `json:"peak_bytes"`
	// Terms names those of each point.
	Terms []string `json:"terms,omitempty"`
	Curve []Point  `json:"curve"`
}

// Point stands for the steps since the point before it.
type Point struct {
	// Step counts from 1, and Epoch is the number of epochs done with it, such as 2.5.
	Step  int     `json:"step"`
	Epoch float64 `json:"epoch"`
	// Loss is the mean over the steps, and Rate that of the last.
	Loss float64 `json:"loss"`
	Rate float64 `json:"rate"`
	// Terms are the means of the parts of the loss.
	Terms []float64 `json:"terms,omitempty"`
	// Validation is the cost, where the point ends an epoch that was validated.
	Validation *float64 `json:"validation,omitempty"`
}

// addStep notes the cycle's next step.
func (h *History) addStep(c Cycle, loss float64, terms []float64, rate float64) {
	place := c.placeOf(h.Steps)
	inPoint := place % ((c.steps() + curvePoints - 1) / curvePoints)
	if inPoint == 0 {
		h.Curve = append(h.Curve, Point{Terms: append([]float64(nil), terms...)})
	}
	h.Steps++
	h.Loss += (loss - h.Loss) / float64(place+1)
	point := &h.Curve[len(h.Curve)-1]
	point.Loss += (loss - point.Loss) / float64(inPoint+1)
	for i, term := range terms {
		point.Terms[i] += (term - point.Terms[i]) / float64(inPoint+1)
	}
	point.Step, point.Epoch, point.Rate = h.Steps, float64(h.Steps)/float64(c.stepsPerEpoch()), rate
}

// addCost notes time spent and the memory in use. Reading that takes some microseconds.
func (h *History) addCost(spent time.Duration) {
	h.Seconds += spent.Seconds()
	h.SecondsPerEpoch = h.Seconds / h.Curve[len(h.Curve)-1].Epoch
	if self, err := procfs.Self(); err == nil {
		status, _ := self.NewStatus() // without /proc, the peak stays 0
		h.PeakBytes = max(h.PeakBytes, status.RssAnon)
	}
}
