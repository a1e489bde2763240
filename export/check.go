package export

import (
	"context"
	"fmt"
	"image"
	"io"
	"math"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/training/metrics"
	"github.com/currimae/currimae/training/progress"
	"github.com/currimae/currimae/training/trainer"
)

const (
	// tolerance is how far an ONNX file's scores may be from GoMLX's.
	tolerance = 1e-4
	// checkedImages is how many images each file is compared on.
	checkedImages = 8
	// scoringBatch does not divide checkedImages, so that the check sees two batch sizes.
	scoringBatch = 7
)

// Spread picks at most count items, evenly, so that a list sorted by class gives some of each.
func Spread[T any](items []T, count int) []T {
	picked := make([]T, min(count, len(items)))
	for i := range picked {
		picked[i] = items[i*len(items)/len(picked)]
	}
	return picked
}

// spreadImages is Spread for a list of images.
func spreadImages(images trainer.Images, count int) (_ trainer.InMemory, err error) {
	picked := make(trainer.InMemory, min(count, images.Len()))
	for i := 0; i < len(picked) && err == nil; i++ {
		picked[i], err = images.Image(i * images.Len() / len(picked))
	}
	return picked, err
}

// onnxScores runs an ONNX file on the CPU, as the server would.
func onnxScores(ctx context.Context, file []byte, images trainer.Images, title string, progressTo io.Writer) ([]float32, error) {
	session, err := onnxrt.OpenBytes(file, onnxrt.Options{})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	bar := progress.New(progressTo, title, images.Len())
	defer progress.End(bar)
	var all []float32
	for first := 0; first < images.Len(); first += scoringBatch {
		batch := make([]*image.Gray, min(scoringBatch, images.Len()-first))
		for i := range batch {
			if batch[i], err = images.Image(first + i); err != nil {
				return nil, err
			}
		}
		scores, err := session.Scores(ctx, models.Pixels(batch), len(batch))
		if err != nil {
			return nil, err
		}
		all = append(all, scores...)
		_ = bar.Add(len(batch))
	}
	return all, nil
}

// check returns the largest difference between a file's scores and GoMLX's, or an error if it is too large.
func check(ctx context.Context, file []byte, images trainer.InMemory, reference []float32) (float64, error) {
	scores, err := onnxScores(ctx, file, images, "", io.Discard)
	if err != nil {
		return 0, err
	}
	difference := bundle.MeasureAgreement(len(images), reference, scores).LargestDifference
	if difference > tolerance {
		return 0, fmt.Errorf("its ONNX scores differ from GoMLX's by %.2g, and at most %g is allowed", difference, tolerance)
	}
	return difference, nil
}

func validation(scores []float32, labels [][]bool) *bundle.Validation {
	summary := metrics.Rank(scores, labels)
	return &bundle.Validation{
		Images:      len(labels),
		WeightedAUC: defined(summary.Weighted.AUC), WeightedAUPRC: defined(summary.Weighted.AUPRC),
		MacroAUC: defined(summary.Macro.AUC), MacroAUPRC: defined(summary.Macro.AUPRC),
	}
}

func defined(value float64) *float64 {
	if math.IsNaN(value) {
		return nil
	}
	return &value
}
