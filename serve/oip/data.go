package oip

import (
	"bytes"
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"strconv"
)

var errShape = errors.New("the data does not match the shape")

// readFloats reads a tensor from data if there is any, and otherwise from raw.
func readFloats(data jsontext.Value, raw []byte, shape []int) ([]float32, error) {
	count := elements(shape)
	if data == nil {
		if len(raw) != 4*count {
			return nil, errShape
		}
		return binaryFloats(raw), nil
	}
	if count > len(data)/2 { // checked before allocating
		return nil, errShape
	}
	values := make([]float32, 0, count)
	return values[:count], eachElement(data, shape, func(element jsontext.Value) error {
		value, err := strconv.ParseFloat(string(element), 32)
		if err != nil {
			return fmt.Errorf("value %d is not a float32", len(values))
		}
		values = append(values, float32(value))
		return nil
	})
}

func binaryFloats(raw []byte) []float32 {
	values := make([]float32, len(raw)/4)
	for index := range values {
		values[index] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*index:]))
	}
	return values
}

// readFiles reads base64 strings from data if there is any, and otherwise from raw, where each file follows
// its length.
func readFiles(data jsontext.Value, raw []byte, shape []int) ([][]byte, error) {
	var files [][]byte
	if data != nil {
		err := eachElement(data, shape, func(element jsontext.Value) error {
			var file []byte
			if element.Kind() != '"' || json.Unmarshal(element, &file) != nil {
				return fmt.Errorf("file %d is not a base64 string", len(files))
			}
			files = append(files, file)
			return nil
		})
		return files, err
	}
	for range elements(shape) {
		if len(raw) < 4 || int64(binary.LittleEndian.Uint32(raw)) > int64(len(raw)-4) {
			return nil, errShape
		}
		end := 4 + int(binary.LittleEndian.Uint32(raw))
		files, raw = append(files, raw[4:end:end]), raw[end:]
	}
	if len(raw) > 0 {
		return nil, errShape
	}
	return files, nil
}

// eachElement visits the elements of an array that is flat or nested as the shape says. Ragged rows are
// refused, as they would shear the image.
func eachElement(data jsontext.Value, shape []int, visit func(jsontext.Value) error) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	var walk func(shape []int) error
	walk = func(shape []int) error {
		if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
			return errShape
		}
		count, next := shape[0], func() error { return walk(shape[1:]) }
		if len(shape) == 1 || decoder.PeekKind() != '[' {
			count, next = elements(shape), func() error {
				element, err := decoder.ReadValue()
				if err != nil {
					return errShape
				}
				return visit(element)
			}
		}
		for range count {
			if err := next(); err != nil {
				return err
			}
		}
		if token, err := decoder.ReadToken(); err != nil || token.Kind() != ']' {
			return errShape
		}
		return nil
	}
	return walk(shape)
}

func elements(shape []int) int {
	count := 1
	for _, length := range shape {
		count *= length
	}
	return count
}
