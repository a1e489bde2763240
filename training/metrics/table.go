package metrics

import "math"

// Measure names one of a class's Figures.
type Measure int

// The measures, each of one class against the rest.
const (
	AUC Measure = iota
	AUPRC
	Sensitivity
	Specificity
	Precision
	F1
	Accuracy
	Measures // their number
)

// String is the measure's name in files.
func (m Measure) String() string {
	return [Measures]string{"auc", "auprc", "sensitivity", "specificity", "precision", "f1", "accuracy"}[m]
}

// Figures holds each Measure. AUC and AUPRC are NaN without both positives and negatives. The others are 0
// where their denominator is, as in the papers' code.
type Figures [Measures]float64

// Table holds the figures of each class, and their means over the classes where they are defined.
type Table struct {
	Classes []Figures
	// Weighted counts each class by its positives, and Macro counts all alike.
	Weighted, Macro Figures
}

// Prediction is what a model made of the images.
type Prediction struct {
	// Scores has a row of classes for each image, and Called says which of them the model calls present.
	Scores []float32
	Called [][]bool
}

// model is a prediction in the form that is quick to measure under many weightings.
type model []struct {
	curve Curve
	// hits and falseAlarms number the images in which the class is called present, rightly and wrongly.
	hits, falseAlarms []int32
}

func newModel(prediction Prediction, labels [][]bool) model {
	m := make(model, len(labels[0]))
	for index := range m {
		class := &m[index]
		class.curve = NewCurve(prediction.Scores, labels, index)
		for image, called := range prediction.Called {
			if called[index] && labels[image][index] {
				class.hits = append(class.hits, int32(image))
			} else if called[index] {
				class.falseAlarms = append(class.falseAlarms, int32(image))
			}
		}
	}
	return m
}

func (m model) measure(w weighting) (tables [lanes]Table) {
	var sizes [lanes][]float64
	for _, class := range m {
		rankings, positives, negatives := class.curve.sweep(w)
		hits, falseAlarms := w.sum(class.hits).unpack(), w.sum(class.falseAlarms).unpack()
		for lane := range lanes {
			p, n, tp, fp := float64(positives[lane]), float64(negatives[lane]), float64(hits[lane]), float64(falseAlarms[lane])
			sizes[lane] = append(sizes[lane], p)
			tables[lane].Classes = append(tables[lane].Classes, Figures{
				AUC: rankings[lane].AUC, AUPRC: rankings[lane].AUPRC,
				Sensitivity: share(tp, p), Specificity: share(n-fp, n), Precision: share(tp, tp+fp),
				F1: share(2*tp, tp+fp+p), Accuracy: share(tp+n-fp, p+n),
			})
		}
	}
	for lane := range tables {
		table := &tables[lane]
		for measure := range Measures {
			table.Weighted[measure], table.Macro[measure] = means(sizes[lane], func(class int) float64 { return table.Classes[class][measure] })
		}
	}
	return tables
}

func share(part, whole float64) float64 { return part / max(whole, 1) }

// means averages a figure over the classes where it is defined: by their positives, and evenly.
func means(positives []float64, figure func(class int) float64) (weighted, macro float64) {
	var images, classes float64
	for class, size := range positives {
		if value := figure(class); !math.IsNaN(value) {
			weighted, macro, images, classes = weighted+size*value, macro+value, images+size, classes+1
		}
	}
	return weighted / images, macro / classes
}
