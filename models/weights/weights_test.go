package weights

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func vector(values ...float32) Tensor { return Tensor{Shape: []int{len(values)}, Data: values} }

func TestSoupIsTheElementwiseMean(t *testing.T) {
	sets := []Set{{"w": vector(1, 8)}, {"w": vector(2, 0)}, {"w": vector(3, 0)}, {"w": vector(6, -4)}}
	soup, err := Soup(sets)
	require.NoError(t, err)
	require.Equal(t, Set{"w": vector(3, 1)}, soup)
	require.Equal(t, vector(1, 8), sets[0]["w"])

	_, err = Soup([]Set{sets[0], {"w": vector(1, 2, 3)}})
	require.ErrorContains(t, err, `tensor "w" has shape [3]`)
}

func TestCheckNamesTheTensor(t *testing.T) {
	specs := []Spec{{Name: "a", Shape: []int{1}}}
	require.NoError(t, Set{"a": vector(1)}.Check(specs))
	require.EqualError(t, Set{}.Check(specs), `tensor "a" is missing`)
	require.EqualError(t, Set{"a": vector(1), "b": vector(1)}.Check(specs), `tensor "b" is not used by the network`)
}

func TestXavierTreatsAKernelAsOneMatrix(t *testing.T) {
	kernel := Init([]Spec{{Name: "k", Shape: []int{384, 3, 16, 16}, Fill: XavierUniform}}, rand.New(rand.NewPCG(1, 1)))["k"]
	bound := math.Sqrt(6.0 / (384 + 768))
	require.InEpsilon(t, bound, slices.Max(kernel.Data), 1e-3)
	require.InEpsilon(t, -bound, slices.Min(kernel.Data), 1e-3)
}

func TestFileRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "w.safetensors")
	set := Set{"b": vector(1.5), "a": {Shape: []int{2, 1}, Data: []float32{-1, 1e-30}}}
	require.NoError(t, Write(path, set, map[string]string{"steps": "7"}))
	read, metadata, err := Read(path)
	require.NoError(t, err)
	require.Equal(t, set, read)
	require.Equal(t, "7", metadata["steps"])

	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	for length := range whole {
		_, _, err := decode(whole[:length:length])
		require.ErrorContains(t, err, "not a whole safetensors file")
	}
}

func file(header string, data ...byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), data)
}

func TestReadsHalfPrecision(t *testing.T) {
	set, _, err := decode(file(`{"h":{"dtype":"F16","shape":[1],"data_offsets":[0,2]},"b":{"dtype":"BF16","shape":[1],"data_offsets":[2,4]}}`,
		0x00, 0x3e, 0x20, 0xc0))
	require.NoError(t, err)
	require.Equal(t, Set{"h": vector(1.5), "b": vector(-2.5)}, set)
}

func TestRefusals(t *testing.T) {
	for cause, data := range map[string][]byte{
		"PyTorch checkpoint": []byte("PK\x03\x04 and so on"),
		"not floating-point": file(`{"n":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}`, 1),
		"not finite":         file(`{"n":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}`, 0, 0, 0xc0, 0x7f),
	} {
		_, _, err := decode(data)
		require.ErrorContains(t, err, cause)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(file(`{"__metadata__":{"a":"b"},"n":{"dtype":"F32","shape":[1,1],"data_offsets":[0,4]}}`, 0, 0, 0, 0))
	f.Add(file(`{"n":{"dtype":"F32","shape":[4611686018427387902],"data_offsets":[0,18446744073709551608]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		set, _, _ := decode(data)
		for _, tensor := range set {
			require.Len(t, tensor.Data, len(Zeros(tensor.Shape...).Data))
		}
	})
}

func TestBatchNormsCounterIsLeftOut(t *testing.T) {
	set, _, err := decode(file(`{"bn1.num_batches_tracked":{"dtype":"I64","shape":[],"data_offsets":[0,8]},`+
		`"bn1.bias":{"dtype":"F32","shape":[1],"data_offsets":[8,12]}}`, make([]byte, 12)...))
	require.NoError(t, err)
	require.Equal(t, Set{"bn1.bias": vector(0)}, set)
}
