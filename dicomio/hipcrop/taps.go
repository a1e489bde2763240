package hipcrop

import "math"

// taps give one position as a weighted sum of consecutive others. Blurring, resampling and cropping are all linear
// along each axis, so their taps compose, and the resampled image need never exist.
type taps struct {
	first   int
	weights []float64
}

// operation gives the taps of each position of its result.
type operation func(position int) taps

// axis returns the taps, on a display image of some length, of each pixel of the input. The image is resized to
// resampled pixels, and crop of those from origin on are resized to size.
func axis(length, resampled, origin, crop, size int) []taps {
	resample, shrink := resize(length, resampled), resize(crop, size)
	cropped := make([]taps, crop)
	for i := range cropped {
		cropped[i] = resample(origin + i)
	}
	all := make([]taps, size)
	for i := range all {
		all[i] = shrink(i).over(func(position int) taps { return cropped[position] })
	}
	return all
}

// resize is scikit-image's with anti-aliasing: a Gaussian blur when shrinking, then linear interpolation.
func resize(from, to int) operation {
	factor := float64(from) / float64(to)
	kernel := gaussian(max(factor-1, 0) / 2)
	blur := func(position int) taps { return mirrored(position-len(kernel)/2, kernel, from) }
	return func(position int) taps {
		at := (float64(position)+0.5)*factor - 0.5
		before := math.Floor(at)
		return mirrored(int(before), []float64{before + 1 - at, at - before}, from).over(blur)
	}
}

// gaussian ends at four deviations, as SciPy's does.
func gaussian(sigma float64) []float64 {
	radius := int(4*sigma + 0.5)
	if radius == 0 {
		return []float64{1}
	}
	kernel, total := make([]float64, 2*radius+1), 0.0
	for i := range kernel {
		distance := float64(i-radius) / sigma
		kernel[i] = math.Exp(-distance * distance / 2)
		total += kernel[i]
	}
	for i := range kernel {
		kernel[i] /= total
	}
	return kernel
}

// mirrored folds the weights that fall outside a line back over its first and last pixels.
func mirrored(first int, weights []float64, length int) taps {
	if first >= 0 && first+len(weights) <= length {
		return taps{first, weights}
	}
	period := max(2*(length-1), 1)
	return taps{first, weights}.over(func(position int) taps {
		position = max(position, -position) % period
		return taps{min(position, period-position), []float64{1}}
	})
}

// over turns taps on the result of an operation into taps on its source.
func (t taps) over(inner operation) taps {
	parts := make([]taps, len(t.weights))
	for k := range parts {
		parts[k] = inner(t.first + k)
	}
	first, end := reach(parts)
	sum := make([]float64, end-first)
	for k, part := range parts {
		for i, weight := range part.weights {
			sum[part.first-first+i] += t.weights[k] * weight
		}
	}
	return taps{first, sum}
}

// reach bounds the positions that any of the taps read.
func reach(all []taps) (first, end int) {
	first = all[0].first
	for _, t := range all {
		first, end = min(first, t.first), max(end, t.first+len(t.weights))
	}
	return first, end
}
