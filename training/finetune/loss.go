package finetune

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/trainer"
)

// CrossEntropy returns the job's mean loss of logits against targets in 0..1, both [batch,classes].
func (j Job) CrossEntropy() func(logits, targets *graph.Node) *graph.Node {
	balance := positiveWeights(j.Train, j.BalanceLabels)
	return func(logits, targets *graph.Node) *graph.Node {
		return crossEntropy(j.Network.Describe().Task, logits, targets, balance)
	}
}

// crossEntropy applies positiveWeights to the multi-label task only.
func crossEntropy(task bundle.Task, logits, labels *graph.Node, positiveWeights []float32) *graph.Node {
	if task == bundle.MultiClass {
		return graph.Neg(graph.ReduceAllMean(graph.ReduceSum(graph.Mul(labels, graph.LogSoftmax(logits, 1)), 1)))
	}
	// The two sides of a label are the softmax of (logit, 0), which is stable and smooth for any logit.
	sides := graph.LogSoftmax(graph.Stack([]*graph.Node{logits, graph.ZerosLike(logits)}, 2), 2)
	positives := graph.Mul(labels, graph.Const(logits.Graph(), [][]float32{positiveWeights}))
	targets := graph.Stack([]*graph.Node{positives, graph.OneMinus(labels)}, 2)
	return graph.Neg(graph.ReduceAllMean(graph.ReduceSum(graph.Mul(targets, sides), 2)))
}

// positiveWeights is negatives over positives for each label, or 1 where balance is off or a side is empty.
func positiveWeights(data trainer.Labelled, balance bool) []float32 {
	counts := make([]int, len(data.Labels(0)))
	for i := range data.Len() {
		for class, present := range data.Labels(i) {
			if present {
				counts[class]++
			}
		}
	}
	weights := slices.Repeat([]float32{1}, len(counts))
	for class, positives := range counts {
		if balance && positives > 0 && positives < data.Len() {
			weights[class] = float32(data.Len()-positives) / float32(positives)
		}
	}
	return weights
}

// validationCost is what the kept epoch has least of, summed over images: 1 for the wrong class, or for a
// multi-label task the unweighted loss.
func validationCost(task bundle.Task, logits []float32, labels [][]bool) float64 {
	classes, cost := len(labels[0]), 0.0
	for i, truth := range labels {
		row := logits[i*classes : (i+1)*classes]
		if task == bundle.MultiClass {
			if !truth[slices.Index(row, slices.Max(row))] {
				cost++
			}
			continue
		}
		for class, present := range truth {
			against := float64(row[class])
			if present {
				against = -against
			}
			cost += (max(against, 0) + math.Log1p(math.Exp(-math.Abs(against)))) / float64(classes)
		}
	}
	return cost
}
