package metrics

import "slices"

// Counts is the confusion matrix of one class against the rest.
type Counts struct {
	TruePositives  int `json:"tp"`
	FalseNegatives int `json:"fn"`
	FalsePositives int `json:"fp"`
	TrueNegatives  int `json:"tn"`
}

// Count compares the calls of one class with its labels.
func Count(called, labels [][]bool, class int) (counts Counts) {
	for image, row := range labels {
		switch present, call := row[class], called[image][class]; {
		case present && call:
			counts.TruePositives++
		case present:
			counts.FalseNegatives++
		case call:
			counts.FalsePositives++
		default:
			counts.TrueNegatives++
		}
	}
	return counts
}

// Confusion counts the images of a multiclass task by their label, in rows, and the model's call, in columns.
func Confusion(called, labels [][]bool) [][]int {
	matrix := make([][]int, len(labels[0]))
	for class := range matrix {
		matrix[class] = make([]int, len(matrix))
	}
	for image, row := range labels {
		matrix[slices.Index(row, true)][slices.Index(called[image], true)]++
	}
	return matrix
}
