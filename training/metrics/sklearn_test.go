package metrics

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/oracle"
)

// undefined is how the script writes NaN.
const undefined = -9

type problem struct {
	Labels      [][]bool
	Predictions []Prediction
	Weights     [][]uint32
	bootstrap   Bootstrap
}

// newProblem has scores in steps of 1/levels, a first class with no image and a second with one. The last class
// of a multi-label problem is in every image.
func newProblem(multiclass bool, images, classes, models, levels int, prevalence float64) problem {
	random := rand.New(rand.NewPCG(1, uint64(levels)))
	p := problem{Predictions: make([]Prediction, models), bootstrap: Bootstrap{Resamples: 10, Seed: 3}}
	for image := range images {
		labels, drawn := make([]bool, classes), 2+random.IntN(classes-2)
		for class := 2; class < classes; class++ {
			labels[class] = random.Float64() < prevalence || class == classes-1
			if multiclass {
				labels[class] = class == drawn && image > 0
			}
		}
		labels[1] = image == 0
		p.Labels = append(p.Labels, labels)
		p.bootstrap.Patients = append(p.bootstrap.Patients, []string{"", fmt.Sprint(random.IntN(images / 4))}[min(image%5, 1)])
		for index := range p.Predictions {
			scores, called := make([]float32, classes), make([]bool, classes)
			for class, present := range labels {
				score := random.Float64()
				if present {
					score = math.Sqrt(score)
				}
				scores[class] = float32(math.Round(score*float64(levels))) / float32(levels)
				called[class] = !multiclass && scores[class] >= 0.5 && class != 2 // a class that is never called
			}
			if multiclass {
				called[slices.Index(scores, slices.Max(scores))] = true
			}
			model := &p.Predictions[index]
			model.Scores, model.Called = append(model.Scores, scores...), append(model.Called, called)
		}
	}
	return p
}

func (p *problem) drawWeights() {
	patientOf, patients := p.bootstrap.number()
	for resample := range p.bootstrap.Resamples {
		var counts []uint32
		for _, w := range p.bootstrap.draw(resample/lanes, patientOf, patients) {
			counts = append(counts, w.unpack()[resample%lanes])
		}
		p.Weights = append(p.Weights, counts)
	}
}

func TestEveryFigureAgreesWithScikitLearn(t *testing.T) {
	const classes = 6
	problems := []problem{
		newProblem(false, 150, classes, 2, 10, 0.3), newProblem(true, 120, classes, 2, 1<<20, 0), newProblem(true, 40, classes, 2, 2, 0),
	}
	for index := range problems {
		problems[index].drawWeights()
	}
	var answers []struct {
		Table                [][]float64
		Interval, Difference [2][][]float64
		Confusion            [][]int
		Accuracy             float64
		Classes              []struct {
			Counts           Counts
			Shares, Scores   []float64
			Brier, ECE       float64
			Youden, Reaching *float32
		}
	}
	oracle.Python(t, "testdata/metrics.py", problems, &answers)
	agree := func(want, got float64, what ...any) {
		t.Helper()
		if want == undefined {
			want = math.NaN()
		}
		require.InDelta(t, want, got, 1e-9, fmt.Sprint(what...))
	}
	sameThreshold := func(want *float32) func(float32, bool) {
		return func(got float32, found bool) {
			require.Equal(t, want != nil, found)
			require.True(t, !found || got == *want)
		}
	}
	for index, p := range problems {
		want, first := answers[index], p.Predictions[0]
		measured, err := p.bootstrap.Measure(t.Context(), p.Labels, p.Predictions)
		require.NoError(t, err)
		for row := range classes + 2 {
			for measure := range Measures {
				pick := func(t *Table) float64 { return slices.Concat(t.Classes, []Figures{t.Weighted, t.Macro})[row][measure] }
				got, gap := measured[0].Estimate(pick), measured[0].Minus(measured[1], pick)
				agree(want.Table[row][measure], got.Value, index, row, measure)
				for end, bounds := range [][2]float64{{got.Low, gap.Low}, {got.High, gap.High}} {
					agree(want.Interval[end][row][measure], bounds[0], "interval", index, row, measure)
					agree(want.Difference[end][row][measure], bounds[1], "difference", index, row, measure)
				}
			}
		}
		agree(want.Table[classes][AUPRC], Rank(first.Scores, p.Labels).Weighted.AUPRC)
		calibrations, _, _ := Calibrate(first.Scores, p.Labels)
		for class, want := range want.Classes {
			require.Equal(t, want.Counts, Count(first.Called, p.Labels, class))
			agree(want.Brier, calibrations[class].Brier)
			agree(want.ECE, calibrations[class].ECE)
			require.Len(t, calibrations[class].Bins, len(want.Shares))
			for place, bin := range calibrations[class].Bins {
				agree(want.Shares[place], bin.Share)
				agree(want.Scores[place], bin.Score)
			}
			sameThreshold(want.Youden)(measured[0].Curves[class].Youden())
			sameThreshold(want.Reaching)(measured[0].Curves[class].Reaching(0.9))
		}
		if index > 0 {
			require.Equal(t, want.Confusion, Confusion(first.Called, p.Labels))
			agree(want.Accuracy, measured[0].Weighted[Sensitivity])
		}
	}
}

func TestResamplesTakeWholePatients(t *testing.T) {
	p := problem{bootstrap: Bootstrap{Resamples: 400, Patients: []string{"a", "", "a", "b", "", "a"}}}
	p.drawWeights()
	require.Equal(t, 4, p.bootstrap.Units())
	var drawsOfB float64
	for _, counts := range p.Weights {
		require.Equal(t, []uint32{counts[0], counts[0]}, []uint32{counts[2], counts[5]})
		require.EqualValues(t, 4, counts[0]+counts[1]+counts[3]+counts[4])
		drawsOfB += float64(counts[3]) / 400
	}
	require.InDelta(t, 1, drawsOfB, 0.15)
	require.NotEqual(t, p.Weights[:lanes], p.Weights[lanes:2*lanes])
}

// BenchmarkBootstrap measures eight models on 25,000 images with 14 classes. Common classes cost the most.
func BenchmarkBootstrap(b *testing.B) {
	for _, prevalence := range []float64{0.05, 0.5} {
		b.Run(fmt.Sprint("prevalence=", prevalence), func(b *testing.B) {
			p := newProblem(false, 25_000, 14, 8, 1<<24, prevalence)
			p.bootstrap.Resamples = 1000
			for b.Loop() {
				_, err := p.bootstrap.Measure(b.Context(), p.Labels, p.Predictions)
				require.NoError(b, err)
			}
		})
	}
}
