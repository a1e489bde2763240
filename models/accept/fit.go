package accept

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// The number of files that a pixel check needs, and the number of images beyond which it gains little.
const (
	MinFiles     = 100
	EnoughImages = 2000
)

const (
	folds = 5
	// Files go to the folds in this many runs: a sorted list keeps a patient's files together, but also a class's.
	runs = 50
	// acceptedShare of the images that were not fitted lie within the limit, unless it meets a bound: the lower
	// makes up for a sample with no rare image in it, and the upper for one with stray images.
	acceptedShare             = 0.997
	lowestLimit, highestLimit = 4, 6
	// An input needs this share of the contrast that all but 1% of the fitted images have.
	contrastShare = 1.0 / 3
	// leastVariance is far above rounding errors, and far below the variance of distinct images.
	leastVariance = 1e-12
)

var errAlike = errors.New("a pixel check cannot be fitted on images that are nearly all the same")

// Fit makes a check from the frames of each file, none of them blank, with the files in the order of their names.
// It also returns the share of the images that it declined when they were not fitted.
func Fit(files [][]Sample) (check *PixelCheck, declined float64, err error) {
	if len(files) < MinFiles {
		return nil, 0, fmt.Errorf("a pixel check needs at least %d usable images, and there are %d", MinFiles, len(files))
	}
	var samples []Sample
	var foldOf []int
	for i, frames := range files {
		samples = append(samples, frames...)
		foldOf = append(foldOf, slices.Repeat([]int{i * runs / len(files) % folds}, len(frames))...)
	}
	check = &PixelCheck{side: samples[0].side}
	unfitted := make([]distances, len(samples))
	for aspect := range aspects {
		if check.normals[aspect], err = crossValidate(aspect, samples, foldOf, unfitted); err != nil {
			return nil, 0, err
		}
	}
	check.minContrast = max(blankContrast, contrastShare*quantile(0.01, samples, func(s Sample) float64 { return s.contrast }))
	check.limit = min(max(quantile(acceptedShare, unfitted, check.strangeness), lowestLimit), highestLimit)
	count := 0
	for i, sample := range samples {
		if sample.contrast < check.minContrast || check.strangeness(unfitted[i]) > check.limit {
			count++
		}
	}
	return check, float64(count) / float64(len(samples)), nil
}

// crossValidate fits an aspect on all the samples, and scales it by the distance of each from the other folds,
// which it leaves in unfitted.
func crossValidate(aspect int, samples []Sample, foldOf []int, unfitted []distances) (normal, error) {
	for fold := range folds {
		others, err := fitNormal(aspect, samples, func(i int) bool { return foldOf[i] != fold })
		if err != nil {
			return normal{}, err
		}
		for i, sample := range samples {
			if foldOf[i] == fold {
				unfitted[i][aspect] = others.distance(sample.vectors[aspect])
			}
		}
	}
	all, err := fitNormal(aspect, samples, func(int) bool { return true })
	if err != nil {
		return normal{}, err
	}
	distance := func(d distances) float64 { return d[aspect] }
	all.median = quantile(0.5, unfitted, distance)
	if all.spread = quantile(0.95, unfitted, distance) - all.median; !(all.spread > all.median/1000) {
		return normal{}, errAlike
	}
	return all, nil
}

func fitNormal(aspect int, samples []Sample, take func(i int) bool) (normal, error) {
	length := aspects[aspect].length
	var rows []float64
	for i, sample := range samples {
		if take(i) {
			rows = append(rows, sample.vectors[aspect]...)
		}
	}
	vectors := mat.NewDense(len(rows)/length, length, rows)
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, vectors, nil)
	variance := covariance.Trace() / float64(length)
	for i := range length {
		covariance.SetSym(i, i, covariance.At(i, i)+aspects[aspect].shrinkage*variance)
	}
	var cholesky mat.Cholesky
	if !(variance > leastVariance) || !cholesky.Factorize(&covariance) {
		return normal{}, errAlike
	}
	var factor, whitening mat.TriDense
	cholesky.LTo(&factor)
	if err := whitening.InverseTri(&factor); err != nil {
		return normal{}, err
	}
	var fitted normal
	for i := range length {
		fitted.mean = append(fitted.mean, stat.Mean(mat.Col(nil, i, vectors), nil))
		fitted.whitening = append(fitted.whitening, mat.Row(nil, i, &whitening)[:i+1]...)
	}
	return fitted, nil
}

func quantile[T any](share float64, items []T, value func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	slices.Sort(values)
	return stat.Quantile(share, stat.LinInterp, values, nil)
}
