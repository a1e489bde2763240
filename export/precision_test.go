package export

import (
	"io"
	"slices"
	"testing"

	onnx "github.com/gomlx/compute-onnx/support/protos"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/currimae/currimae/export/onnxgraph"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/trainer"
)

func fp32File(t *testing.T, r Request) []byte {
	file, err := toONNX(r.Networks[0].Classifier, r.Networks[0].Weights)
	require.NoError(t, err)
	return file
}

func operators(t *testing.T, file []byte) map[string]int {
	model, counts := &onnx.ModelProto{}, map[string]int{}
	require.NoError(t, proto.Unmarshal(file, model))
	for _, node := range model.Graph.Node {
		counts[node.OpType]++
	}
	return counts
}

func TestTheGraphIsFused(t *testing.T) {
	counts := operators(t, fp32File(t, request(t, bundle.MultiLabel, "x")))
	for operator, want := range map[string]int{"MultiHeadAttention": 2, "Softmax": 1, "LayerNormalization": 7, "Gelu": 3, "Erf": 0, "Mul": 0} {
		require.Equal(t, want, counts[operator], operator)
	}
}

func TestStreamliningKeepsTheScores(t *testing.T) {
	r := request(t, bundle.MultiLabel, "x")
	set := r.Networks[0].Weights
	set["blocks.1.norm2.weight"].Data[3] = 0
	for i := range set["blocks.1.mlp.fc1.bias"].Data {
		set["blocks.1.mlp.fc1.bias"].Data[i] = float32(i%7 - 4)
	}
	scores := func(file []byte) ([]float32, error) { return onnxScores(t.Context(), file, r.Images, "", io.Discard) }
	fp32 := fp32File(t, r)
	quantised, err := onnxgraph.Quantise(fp32, scores)
	require.NoError(t, err)
	for _, c := range []struct {
		file      []byte
		attention string
		spared    map[string]int
		limit     float64
	}{
		{fp32, "Attention", map[string]int{"MultiHeadAttention": 2, "MatMul": 2 * 3, "Add": 2*3 + 3}, 2e-6},
		// A last bit can tip a rounding to the next of 255 steps.
		{quantised, "QAttention", map[string]int{"MultiHeadAttention": 2, "MatMulIntegerToFloat": 2 * 3, "Mul": 2}, 2e-3},
	} {
		streamlined, err := onnxgraph.Streamline(c.file)
		require.NoError(t, err)
		before, after := operators(t, c.file), operators(t, streamlined)
		require.Equal(t, 2, after[c.attention])
		for operator, count := range c.spared {
			require.Equal(t, count, before[operator]-after[operator], operator)
		}
		want, err := scores(c.file)
		require.NoError(t, err)
		got, err := scores(streamlined)
		require.NoError(t, err)
		require.InDeltaSlice(t, want, got, c.limit, c.attention)
	}
}

func TestReducedPrecisionsStayCloseWhateverTheBatch(t *testing.T) {
	r := request(t, bundle.MultiLabel, "x")
	r.Images = trainer.InMemory(phantom.Series(12, 64))
	fp32 := fp32File(t, r)
	exact, err := onnxScores(t.Context(), fp32, r.Images, "", io.Discard)
	require.NoError(t, err)

	for precision, limit := range map[bundle.Precision]float64{bundle.Int8: 0.03, bundle.FP16: 0.002} {
		file, measured, err := r.reduce(t.Context(), "x", fp32, precision)
		require.NoError(t, err)
		difference := r.agreement(exact, measured).LargestDifference
		require.Less(t, difference, limit, precision)
		require.Greater(t, difference, limit/100, "%s must really round", precision)
		if precision == bundle.Int8 {
			require.Equal(t, 2*3+2, operators(t, file)["MatMulIntegerToFloat"], "outside the attentions; of the last block, only the keys and values")
		}

		batched, err := onnxScores(t.Context(), file, r.Images, "", io.Discard)
		require.NoError(t, err)
		require.InDeltaSlice(t, exact, batched, limit)
		for i := range 8 {
			alone, err := onnxScores(t.Context(), file, r.Images.(trainer.InMemory)[i:i+1], "", io.Discard)
			require.NoError(t, err)
			require.InDeltaSlice(t, batched[3*i:3*i+3], alone, 1e-5, precision)
		}
	}
}

func TestTheMimicOfFP16RoundsActivationsToo(t *testing.T) {
	r := request(t, bundle.MultiLabel, "x")
	// Each weight fits float16, but their products overflow it.
	for _, name := range []string{"blocks.0.norm2.weight", "blocks.0.mlp.fc1.weight"} {
		for i := range r.Networks[0].Weights[name].Data {
			r.Networks[0].Weights[name].Data[i] *= 1000
		}
	}
	fp32 := fp32File(t, r)
	mimic, err := onnxgraph.MimicHalve(fp32)
	require.NoError(t, err)
	exact, err := onnxScores(t.Context(), fp32, r.Images, "", io.Discard)
	require.NoError(t, err)
	rounded, err := onnxScores(t.Context(), mimic, r.Images, "", io.Discard)
	require.NoError(t, err)
	require.Error(t, r.agreement(exact, rounded).Gate())
}

// Trained transformers have a few channels far larger than the rest.
func TestInt8WithstandsOutlierChannels(t *testing.T) {
	r := request(t, bundle.MultiLabel, "x")
	r.Images = trainer.InMemory(phantom.Series(12, 64))
	set := r.Networks[0].Weights
	for _, block := range []string{"blocks.0.", "blocks.1.", "blocks.2."} {
		set[block+"norm2.weight"].Data[5] *= 40
		set[block+"norm2.bias"].Data[5] *= 40
		for row := range slices.Chunk(set[block+"mlp.fc1.weight"].Data, 16) {
			row[5] /= 40
		}
	}
	fp32 := fp32File(t, r)
	exact, err := onnxScores(t.Context(), fp32, r.Images, "", io.Discard)
	require.NoError(t, err)
	_, rounded, err := r.reduce(t.Context(), "x", fp32, bundle.Int8)
	require.NoError(t, err)
	require.InDeltaSlice(t, exact, rounded, 0.03)
}

func TestTheManifestRecordsEveryModelsAgreement(t *testing.T) {
	r := request(t, bundle.MultiLabel, "x", "y")
	few, err := Write(t.Context(), r)
	require.NoError(t, err)
	require.Error(t, few.CheckPrecision(few.Models[0], bundle.FP16), "30 images are too few to measure on")

	r.Images = trainer.InMemory(phantom.Series(12, 40))
	for i := range r.Images.Len() {
		r.Labels = append(r.Labels, []bool{i%2 == 0, i%4 > 1, false})
	}
	manifest, err := Write(t.Context(), r)
	require.NoError(t, err)
	require.Len(t, manifest.Models, 3)
	for _, model := range manifest.Models {
		for _, precision := range []bundle.Precision{bundle.Int8, bundle.FP16} {
			agreement := model.Precisions[precision]
			require.Equal(t, 40, agreement.Images)
			require.Positive(t, agreement.LargestDifference)
			require.NotNil(t, agreement.AUCDrop)
		}
	}
	require.FileExists(t, r.Out+"/y.int8.onnx")
}
