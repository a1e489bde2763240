package metrics

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/currimae/currimae/training/parallel"
)

// Confidence is the share of the resamples that an interval holds.
const Confidence = 0.95

// Bootstrap draws as many patients as there are, with replacement, and takes all images of each.
type Bootstrap struct {
	Resamples int
	Seed      uint64
	// Patients has an id for each image. An image with an empty id is a patient of its own.
	Patients []string
}

// Measured is a model's figures on the images, and on each resample of them.
type Measured struct {
	Table
	Curves    []Curve
	resampled []Table
}

// Measure measures every prediction on the same resamples, so that their differences are paired.
// The result does not depend on the number of cores.
func (b Bootstrap) Measure(ctx context.Context, labels [][]bool, predictions []Prediction) ([]Measured, error) {
	models, measured := make([]model, len(predictions)), make([]Measured, len(predictions))
	all := evenly(len(labels))
	sortErr := parallel.Each(ctx, len(models), func(_ context.Context, index int) error {
		models[index] = newModel(predictions[index], labels)
		measured[index] = Measured{Table: models[index].measure(all)[0], resampled: make([]Table, b.Resamples)}
		for _, class := range models[index] {
			measured[index].Curves = append(measured[index].Curves, class.curve)
		}
		return nil
	})
	patientOf, patients := b.number()
	err := parallel.Each(ctx, (b.Resamples+lanes-1)/lanes, func(_ context.Context, block int) error {
		w := b.draw(block, patientOf, patients)
		for index, model := range models {
			tables := model.measure(w)
			copy(measured[index].resampled[block*lanes:], tables[:])
		}
		return nil
	})
	return measured, cmp.Or(sortErr, err)
}

// Units is the number of patients that are drawn from.
func (b Bootstrap) Units() int {
	_, patients := b.number()
	return patients
}

func (b Bootstrap) number() (patientOf []int, patients int) {
	known := map[string]int{}
	for _, id := range b.Patients {
		if _, seen := known[id]; !seen || id == "" {
			known[id] = patients
			patients++
		}
		patientOf = append(patientOf, known[id])
	}
	return patientOf, patients
}

// draw makes the resamples from block*lanes on.
func (b Bootstrap) draw(block int, patientOf []int, patients int) weighting {
	random := rand.New(rand.NewPCG(b.Seed, uint64(block)))
	drawn := make([][lanes]uint32, patients)
	for lane := range lanes {
		for range patients {
			drawn[random.IntN(patients)][lane]++
		}
	}
	w := make(weighting, len(patientOf))
	for image, patient := range patientOf {
		w[image] = pack(&drawn[patient])
	}
	return w
}

// Estimate is a figure with its percentile interval, over the resamples in which it is defined.
type Estimate struct{ Value, Low, High float64 }

// Estimate gives the figure that pick takes from a table.
func (m Measured) Estimate(pick func(*Table) float64) Estimate {
	return estimate(pick(&m.Table), len(m.resampled), func(resample int) float64 { return pick(&m.resampled[resample]) })
}

// Minus gives the paired difference from another model of the same call of Measure.
func (m Measured) Minus(other Measured, pick func(*Table) float64) Estimate {
	return estimate(pick(&m.Table)-pick(&other.Table), len(m.resampled), func(resample int) float64 {
		return pick(&m.resampled[resample]) - pick(&other.resampled[resample])
	})
}

func estimate(value float64, resamples int, figure func(resample int) float64) Estimate {
	values := make([]float64, 0, resamples)
	for resample := range resamples {
		if value := figure(resample); !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return Estimate{value, math.NaN(), math.NaN()}
	}
	slices.Sort(values)
	quantile := func(share float64) float64 {
		place, beyond := math.Modf(share * float64(len(values)-1))
		below, above := values[int(place)], values[min(int(place)+1, len(values)-1)]
		return below + beyond*(above-below)
	}
	return Estimate{value, quantile((1 - Confidence) / 2), quantile((1 + Confidence) / 2)}
}
