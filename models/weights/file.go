package weights

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/gomlx/compute/dtypes/bfloat16"
	"github.com/gomlx/compute/dtypes/float16"
	"github.com/google/renameio/v2"
	"github.com/nlpodyssey/safetensors"
)

// Read loads a safetensors file of floating-point tensors, and the metadata stored with them.
func Read(path string) (Set, map[string]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	set, metadata, err := decode(data)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return set, metadata, nil
}

func decode(data []byte) (Set, map[string]string, error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return nil, nil, errors.New("this is a PyTorch checkpoint; convert it to safetensors as docs/bundles.md shows")
	}
	headerSize, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, nil, fmt.Errorf("not a whole safetensors file: %w", err)
	}
	set := Set{}
	for name, info := range header.Tensors() {
		if strings.HasSuffix(name, ".num_batches_tracked") { // an integer of PyTorch's BatchNorm that no result depends on
			continue
		}
		raw := data[8+headerSize:][info.DataOffsets[0]:info.DataOffsets[1]]
		if set[name], err = decodeTensor(info, raw); err != nil {
			return nil, nil, fmt.Errorf("tensor %q %w", name, err)
		}
	}
	return set, header.Metadata(), nil
}

var floatReaders = map[safetensors.DType]func([]byte) float32{
	safetensors.F16:  func(b []byte) float32 { return float16.FromBits(binary.LittleEndian.Uint16(b)).Float32() },
	safetensors.BF16: func(b []byte) float32 { return bfloat16.FromBits(binary.LittleEndian.Uint16(b)).Float32() },
	safetensors.F32:  func(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) },
	safetensors.F64:  func(b []byte) float32 { return float32(math.Float64frombits(binary.LittleEndian.Uint64(b))) },
}

func decodeTensor(info *safetensors.TensorInfo, raw []byte) (Tensor, error) {
	read, ok := floatReaders[info.DType]
	if !ok {
		return Tensor{}, fmt.Errorf("holds %s, not floating-point numbers", info.DType)
	}
	size := int(info.DType.Size())
	tensor := Tensor{Data: make([]float32, len(raw)/size)}
	for _, length := range info.Shape {
		tensor.Shape = append(tensor.Shape, int(length))
	}
	for i := range tensor.Data {
		tensor.Data[i] = read(raw[i*size:])
		if value := float64(tensor.Data[i]); math.IsNaN(value) || math.IsInf(value, 0) {
			return Tensor{}, errors.New("holds a value that is not finite")
		}
	}
	return tensor, nil
}

// Write replaces the file at path, atomically, by set in the safetensors format.
func Write(path string, set Set, metadata map[string]string) error {
	views := make(map[string]safetensors.TensorView, len(set))
	for name, tensor := range set {
		var shape []uint64
		for _, length := range tensor.Shape {
			shape = append(shape, uint64(length))
		}
		raw, err := binary.Append(nil, binary.LittleEndian, tensor.Data)
		if err != nil {
			return err
		}
		if views[name], err = safetensors.NewTensorView(safetensors.F32, shape, raw); err != nil {
			return fmt.Errorf("tensor %q: %w", name, err)
		}
	}
	data, err := safetensors.Serialize(views, metadata)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o644, renameio.WithTempDir(filepath.Dir(path)))
}
