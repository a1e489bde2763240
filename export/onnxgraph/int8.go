package onnxgraph

import (
	"math"
	"slices"

	onnx "github.com/gomlx/compute-onnx/support/protos"
)

// tiny keeps the scale of a channel that is always 0 from being 0.
const tiny = 1e-8

// Quantise makes the blocks' linear layers multiply in 8 bits. Their scales are fixed from the images that
// run sees, so an image's scores do not depend on the others in its batch.
func Quantise(file []byte, run Runner) ([]byte, error) {
	return pass(file, func(e *editor) error {
		all := e.activations()
		if len(all) == 0 {
			return ErrNoBlocks
		}
		if err := calibrate(file, all, run); err != nil {
			return err
		}
		bySource, replaced := map[string]*activation{}, map[*onnx.NodeProto]bool{}
		for _, a := range all {
			bySource[a.name] = a
			for _, layer := range a.readers {
				replaced[layer.sum] = true
			}
		}
		for _, node := range e.Node {
			if !replaced[node] {
				e.keep(node)
			}
			if a := bySource[node.Output[0]]; a != nil {
				e.quantise(a)
			}
		}
		return nil
	})
}

// quantise emits the rounding of an activation, and the layers that read it.
func (e *editor) quantise(a *activation) {
	balanced, centres, gains := e.balance(a)
	var low, high float32
	for c, gain := range gains {
		low, high = min(low, (a.low[c]-centres[c])*gain), max(high, (a.high[c]-centres[c])*gain)
	}
	step := max((high-low)/255, tiny)
	scale := e.constant(onnx.TensorProto_FLOAT, step)
	zero := e.constant(onnx.TensorProto_UINT8, uint8(math.Round(float64(-low/step))))
	rounded := a.name + "/int8"
	e.emit("QuantizeLinear", rounded, []string{balanced, scale, zero})

	for _, layer := range a.readers {
		weights, bias := e.floats(layer.weights()), e.floats(layer.bias)
		steps := slices.Repeat([]float32{tiny}, layer.outputs)
		for i, weight := range weights {
			c, out := i/layer.outputs, i%layer.outputs
			steps[out] = max(steps[out], abs(weight/gains[c])/127)
		}
		levels := make([]int8, len(weights))
		for i, weight := range weights {
			c, out := i/layer.outputs, i%layer.outputs
			level := float32(math.Round(float64(weight / gains[c] / steps[out])))
			levels[i] = int8(level)
			// The bias makes the mean input give the exact result, whatever centring and rounding did to it.
			bias[out] += a.mean[c]*weight - (a.mean[c]-centres[c])*gains[c]*level*steps[out]
		}
		e.emit("MatMulIntegerToFloat", layer.sum.Output[0], []string{
			rounded, e.constant(onnx.TensorProto_INT8, levels, int64(layer.inputs), int64(layer.outputs)),
			scale, e.vector(steps), zero, e.constant(onnx.TensorProto_INT8, int8(0)), e.vector(bias),
		}).Domain = runtimeDomain
	}
}

// balance emits (activation - centres) * gains. All channels share one step, so a few large ones would leave
// the rest with few levels; the gains move half of that spread into the weights (SmoothQuant, Xiao et al. 2023).
func (e *editor) balance(a *activation) (name string, centres, gains []float32) {
	name = a.name + "/balanced"
	centres, gains = make([]float32, len(a.mean)), make([]float32, len(a.mean))
	norm := e.behind(a.name, "LayerNormalization")
	for _, layer := range a.readers {
		for i, weight := range e.floats(layer.weights()) {
			gains[i/layer.outputs] += weight * weight
		}
	}
	reaches := make([]float32, len(gains))
	for c := range gains {
		if norm != nil {
			centres[c] = (a.low[c] + a.high[c]) / 2
		}
		reaches[c] = max(a.high[c]-centres[c], centres[c]-a.low[c])
	}
	// A channel that was quiet on the calibration images need not be on others, so none is raised far.
	least := max(slices.Sorted(slices.Values(reaches))[len(reaches)/2], tiny)
	for c, squares := range gains {
		gains[c] = float32(math.Sqrt(math.Sqrt(float64(squares+tiny)) / float64(max(reaches[c], least))))
	}
	if norm == nil {
		e.emit("Mul", name, []string{a.name, e.vector(gains)})
		return name, centres, gains
	}
	scales, shifts := e.floats(norm.Input[1]), e.floats(norm.Input[2])
	for c, gain := range gains {
		scales[c], shifts[c] = scales[c]*gain, (shifts[c]-centres[c])*gain
	}
	e.emit(norm.OpType, name, []string{norm.Input[0], e.vector(scales), e.vector(shifts)}, norm.Attribute...)
	return name, centres, gains
}

func abs(value float32) float32 { return max(value, -value) }
