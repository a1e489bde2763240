//go:build goexperiment.simd

package kernels

import "simd/archsimd"

// LayerNorm normalises each row of x. A row is as long as gain, and a whole number of vectors.
func LayerNorm(out, x, gain, bias []float32, epsilon float32) {
	gains := vectors(gain)
	biases := vectors(bias)[:len(gains)]
	for at := 0; at < len(x); at += len(gain) {
		row, to := vectors(x[at:])[:len(gains)], vectors(out[at:])[:len(gains)]
		mean, scale := moments(row, epsilon)
		for i, value := range row {
			to[i] = value.Sub(mean).Mul(scale).MulAdd(gains[i], biases[i])
		}
	}
	archsimd.ClearAVXUpperBits()
}

// LayerNormBackward writes the gradients of LayerNorm's inputs, given that of its result.
func LayerNormBackward(dx, dGain, dBias, x, gain, dOut []float32, epsilon float32) {
	clear(dGain)
	clear(dBias)
	gains := vectors(gain)
	dGains, dBiases := vectors(dGain)[:len(gains)], vectors(dBias)[:len(gains)]
	for at := 0; at < len(x); at += len(gain) {
		row, dRow, to := vectors(x[at:])[:len(gains)], vectors(dOut[at:])[:len(gains)], vectors(dx[at:])[:len(gains)]
		mean, scale := moments(row, epsilon)
		var sum, along vector
		for i, value := range row {
			normal, dNormal := value.Sub(mean).Mul(scale), dRow[i].Mul(gains[i])
			dGains[i], dBiases[i] = dRow[i].MulAdd(normal, dGains[i]), dBiases[i].Add(dRow[i])
			sum, along = sum.Add(dNormal), dNormal.MulAdd(normal, along)
		}
		sum, along = rowMean(sum, len(row)), rowMean(along, len(row)).Mul(scale)
		for i, value := range row {
			to[i] = dRow[i].Mul(gains[i]).Sub(value.Sub(mean).MulAdd(along, sum)).Mul(scale)
		}
	}
	archsimd.ClearAVXUpperBits()
}

// moments returns the mean of a row and the inverse of its deviation, in every lane.
func moments(row []vector, epsilon float32) (mean, scale vector) {
	var sum, squares vector
	for _, value := range row {
		sum = sum.Add(value)
	}
	mean = rowMean(sum, len(row))
	for _, value := range row {
		value = value.Sub(mean)
		squares = value.MulAdd(value, squares)
	}
	return mean, all(1).Div(rowMean(squares, len(row)).Add(all(epsilon)).Sqrt())
}

// rowMean takes the sum of count vectors to the mean of their values, in every lane.
func rowMean(sum vector, count int) vector {
	first, second := archsimd.LoadUint32x16Array(&firstHalves), archsimd.LoadUint32x16Array(&secondHalves)
	for range 4 {
		sum = sum.ConcatPermute(sum, first).Add(sum.ConcatPermute(sum, second))
	}
	return sum.Div(archsimd.BroadcastInt32x16(int32(count * Lanes)).ConvertToFloat32())
}
