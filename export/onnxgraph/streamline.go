package onnxgraph

import (
	"slices"

	onnx "github.com/gomlx/compute-onnx/support/protos"
)

// Streamline spares a finished float32 or int8 file some passes over its activations, and leaves the mathematics
// as it is. The other passes cannot read its result.
func Streamline(file []byte) ([]byte, error) {
	return pass(file, func(e *editor) error {
		for _, node := range e.Node {
			if !e.packAttention(node) && !e.packInt8Attention(node) && !e.foldBias(node) {
				e.keep(node)
			}
		}
		return nil
	})
}

// projections returns the nodes behind an attention's queries, keys and values, if each is made by the given types.
func (e *editor) projections(value string, types ...string) (nodes []*onnx.NodeProto) {
	attention := e.behind(value, "MultiHeadAttention")
	for _, input := range attention.GetInput() {
		node := e.behind(input, types...)
		if node == nil || (len(nodes) > 0 && node.Input[0] != nodes[0].Input[0]) {
			return nil
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// sideBySide joins the constant matrices that are one input of each node, and returns their values and shape.
func sideBySide[T any](e *editor, nodes []*onnx.NodeProto, input int, values func(name string) []T) (joined []T, dims []int64) {
	dims = e.constants[nodes[0].Input[input]].Dims
	var matrices [][]T
	for _, node := range nodes {
		matrices = append(matrices, values(node.Input[input]))
	}
	for row := range dims[0] {
		for _, matrix := range matrices {
			joined = append(joined, matrix[row*dims[1]:][:dims[1]]...)
		}
	}
	return joined, []int64{dims[0], int64(len(nodes)) * dims[1]}
}

// endToEnd joins the constant vectors that are one input of each node.
func (e *editor) endToEnd(nodes []*onnx.NodeProto, input int) (joined []float32) {
	for _, node := range nodes {
		joined = append(joined, e.floats(node.Input[input])...)
	}
	return joined
}

// packAttention moves the three projections into the attention, which then writes each head where it needs it.
func (e *editor) packAttention(node *onnx.NodeProto) bool {
	products := e.projections(node.Output[0], "Add", "MatMul")
	if products == nil {
		return false
	}
	var sums []*onnx.NodeProto
	for _, input := range node.Input {
		sums = append(sums, e.producers[input])
	}
	weights, dims := sideBySide(e, products, 1, e.floats)
	inputs := []string{products[0].Input[0], e.constant(onnx.TensorProto_FLOAT, weights, dims...), e.vector(e.endToEnd(sums, 1))}
	e.emit("Attention", node.Output[0], inputs, node.Attribute...).Domain = runtimeDomain
	return true
}

// packInt8Attention does the same for a quantised attention, and moves the gains that follow it into the values.
func (e *editor) packInt8Attention(node *onnx.NodeProto) bool {
	// The inputs of MatMulIntegerToFloat.
	const rounded, levels, scale, steps, zero, bias = 0, 1, 2, 3, 4, 6
	attention := e.behind(node.Output[0], "Mul", "MultiHeadAttention")
	if attention == nil {
		return false
	}
	products := e.projections(attention.Output[0], "MatMulIntegerToFloat")
	if products == nil {
		return false
	}
	allSteps, allBiases, gains := e.endToEnd(products, steps), e.endToEnd(products, bias), e.floats(node.Input[1])
	for c, gain := range gains {
		allSteps[2*len(gains)+c] *= gain
		allBiases[2*len(gains)+c] *= gain
	}
	weights, dims := sideBySide(e, products, levels, func(name string) []byte { return e.constants[name].RawData })
	first := products[0].Input
	e.emit("QAttention", node.Output[0], []string{
		first[rounded], e.constant(onnx.TensorProto_INT8, weights, dims...), e.vector(allBiases),
		first[scale], e.vector(allSteps), "", first[zero], e.constant(onnx.TensorProto_INT8, int8(0)),
	}, attention.Attribute...).Domain = runtimeDomain
	return true
}

// foldBias does away with the bias between a LayerNorm's linear layer and its GELU. A normalised token sums to zero,
// so raising a whole column of weights changes nothing for it. Shifted by one, it adds that column's sum, which can
// therefore be made the bias.
func (e *editor) foldBias(node *onnx.NodeProto) bool {
	norm := e.behind(node.Output[0], "Gelu", "Add", "MatMul", "LayerNormalization")
	if norm == nil {
		return false
	}
	sum := e.producers[node.Input[0]]
	matrix := e.producers[sum.Input[0]].Input[1]
	scales, shifts, weights, bias := e.floats(norm.Input[1]), e.floats(norm.Input[2]), e.floats(matrix), e.floats(sum.Input[1])
	for out := range bias {
		lacking := float64(bias[out])
		for c := range scales {
			lacking += (float64(shifts[c]) - float64(scales[c])) * float64(weights[c*len(bias)+out])
		}
		for c, scale := range scales {
			weight := &weights[c*len(bias)+out]
			*weight = float32(float64(scale)*float64(*weight) + lacking/float64(len(scales)))
		}
	}
	ones, shifted := e.vector(slices.Repeat([]float32{1}, len(scales))), node.Output[0]+"/shifted"
	e.emit(norm.OpType, shifted, []string{norm.Input[0], ones, ones}, norm.Attribute...)
	e.emit("MatMul", shifted+"/product", []string{shifted, e.constant(onnx.TensorProto_FLOAT, weights, e.constants[matrix].Dims...)})
	e.emit(node.OpType, node.Output[0], []string{shifted + "/product"}, node.Attribute...)
	return true
}
