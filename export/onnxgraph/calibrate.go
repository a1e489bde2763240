package onnxgraph

import (
	"math"
	"slices"

	onnx "github.com/gomlx/compute-onnx/support/protos"

	"github.com/currimae/currimae/models/bundle"
)

// Runner gives the scores of an ONNX file on the calibration images, a row for each.
type Runner func(file []byte) ([]float32, error)

// activation is a value that linear layers read, and what its channels held on the calibration images.
type activation struct {
	name            string
	readers         []linear
	low, high, mean []float32
}

func (e *editor) activations() (all []*activation) {
	for _, layer := range e.blockLinears() {
		place := slices.IndexFunc(all, func(a *activation) bool { return a.name == layer.input })
		if place < 0 {
			place, all = len(all), append(all, &activation{name: layer.input})
		}
		all[place].readers = append(all[place].readers, layer)
	}
	return all
}

// calibrate runs a copy of file whose scores are the minimum, maximum and mean of every channel of all.
func calibrate(file []byte, all []*activation, run Runner) error {
	probe, err := pass(file, func(e *editor) error {
		e.onlyScores()
		e.Output[0].Type.GetTensorType().Shape = nil
		e.keep(slices.DeleteFunc(e.Node, func(node *onnx.NodeProto) bool { return node.Output[0] == bundle.OutputScores })...)
		tokens := e.constant(onnx.TensorProto_INT64, []int64{1}, 1)
		var statistics []string
		for _, a := range all {
			for _, reduce := range []string{"ReduceMin", "ReduceMax", "ReduceMean"} {
				statistics = append(statistics, a.name+"/"+reduce)
				e.emit(reduce, a.name+"/"+reduce, []string{a.name, tokens}, intAttribute("keepdims", 0))
			}
		}
		e.emit("Concat", bundle.OutputScores, statistics, intAttribute("axis", 1))
		return nil
	})
	if err != nil {
		return err
	}
	values, err := run(probe)
	if err != nil {
		return err
	}
	rowLength := 0
	for _, a := range all {
		channels := a.readers[0].inputs
		a.low, a.high = slices.Repeat([]float32{math.MaxFloat32}, channels), slices.Repeat([]float32{-math.MaxFloat32}, channels)
		a.mean = make([]float32, channels)
		rowLength += 3 * channels
	}
	for row := range slices.Chunk(values, rowLength) {
		for _, a := range all {
			channels := len(a.mean)
			for c := range channels {
				a.low[c], a.high[c] = min(a.low[c], row[c]), max(a.high[c], row[channels+c])
				a.mean[c] += row[2*channels+c] / float32(len(values)/rowLength)
			}
			row = row[3*channels:]
		}
	}
	return nil
}
