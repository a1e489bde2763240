package metrics

import (
	"math"
	"slices"
)

// CalibrationBins divide the scores from 0 to 1 evenly. A score on an edge belongs to the lower bin.
const CalibrationBins = 10

// Calibration says how far scores can be read as probabilities.
type Calibration struct {
	// Brier is the mean squared difference between score and label.
	Brier float64
	// ECE, the expected calibration error, is the mean over the images of their bin's gap between Score and Share.
	ECE float64
	// Bins lists those that hold an image. A mean over classes has none.
	Bins []Bin
}

// Bin is a point of a reliability plot: the images' mean score, and the share of them that have the class.
type Bin struct {
	Images int     `json:"images"`
	Score  float64 `json:"mean_score"`
	Share  float64 `json:"positive_share"`
}

// Calibrate measures each class against the rest, and takes the means over the classes.
func Calibrate(scores []float32, labels [][]bool) (classes []Calibration, weighted, macro Calibration) {
	images, positives := float64(len(labels)), make([]float64, len(labels[0]))
	for class := range positives {
		c := Calibration{Bins: make([]Bin, CalibrationBins)}
		for image, row := range labels {
			score, label := float64(scores[image*len(row)+class]), 0.0
			if row[class] {
				label = 1
			}
			bin := &c.Bins[min(max(int(math.Ceil(score*CalibrationBins))-1, 0), CalibrationBins-1)]
			*bin = Bin{bin.Images + 1, bin.Score + score, bin.Share + label}
			c.Brier += (score - label) * (score - label) / images
			positives[class] += label
		}
		c.Bins = slices.DeleteFunc(c.Bins, func(bin Bin) bool { return bin.Images == 0 })
		for index, sums := range c.Bins {
			c.ECE += math.Abs(sums.Score-sums.Share) / images
			c.Bins[index] = Bin{sums.Images, sums.Score / float64(sums.Images), sums.Share / float64(sums.Images)}
		}
		classes = append(classes, c)
	}
	weighted.Brier, macro.Brier = means(positives, func(class int) float64 { return classes[class].Brier })
	weighted.ECE, macro.ECE = means(positives, func(class int) float64 { return classes[class].ECE })
	return classes, weighted, macro
}
