// Package oip reads and writes the messages of the Open Inference Protocol, version 2, with Triton's
// extensions for binary tensors and classification.
package oip

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
)

// LengthHeader gives the length of the JSON at the start of a body that goes on with binary tensors.
const LengthHeader = "Inference-Header-Content-Length"

// InputFile is another name for the input, which reads better when it holds files.
const InputFile = "file"

// MaxBatch is the most images or files in one request.
const MaxBatch = 256

const (
	typeFloat = "FP32"
	typeBytes = "BYTES"
)

// Request is a parsed inference request. It has either Tensor or Files.
type Request struct {
	ID string
	// Tensor holds model inputs, end to end.
	Tensor []float32
	// Files may point into the body.
	Files [][]byte

	binaryOutput bool
	topClasses   int
}

type requestMessage struct {
	ID         string `json:"id"`
	Parameters struct {
		BinaryOutput bool `json:"binary_data_output"`
	} `json:"parameters"`
	Inputs  shortList[inputMessage]  `json:"inputs"`
	Outputs shortList[outputRequest] `json:"outputs"`
}

type inputMessage struct {
	Name       string         `json:"name"`
	Datatype   string         `json:"datatype"`
	Shape      shortList[int] `json:"shape"`
	Data       jsontext.Value `json:"data"`
	Parameters struct {
		BinarySize *int `json:"binary_data_size"`
	} `json:"parameters"`
}

type outputRequest struct {
	Name       string `json:"name"`
	Parameters struct {
		Binary       *bool  `json:"binary_data"`
		TopClasses   int    `json:"classification"`
		SharedMemory string `json:"shared_memory_region"`
	} `json:"parameters"`
}

// shortList refuses a long array while reading it, as a few bytes of JSON make a large element.
type shortList[T any] []T

func (l *shortList[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	const longest = 8
	token, err := decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != '[' {
		return errors.New("it must be an array")
	}
	for decoder.PeekKind() != ']' {
		if len(*l) == longest {
			return errors.New("the array is too long")
		}
		var element T
		if err := json.UnmarshalDecode(decoder, &element); err != nil {
			return err
		}
		*l = append(*l, element)
	}
	_, err = decoder.ReadToken()
	return err
}

// Message is a body divided into its JSON and its binary tensor.
type Message struct {
	text, binary []byte
	// bare is set where the body is the input itself.
	bare bool
}

// Split divides a body as the value of LengthHeader says, which is empty if the header was absent.
func Split(body []byte, lengthHeader string) (Message, error) {
	if lengthHeader == "" {
		return Message{text: body}, nil
	}
	length, err := strconv.Atoi(lengthHeader)
	if err != nil || length < 0 || length > len(body) {
		return Message{}, fmt.Errorf("%s must be from 0 to the body's %d bytes", LengthHeader, len(body))
	}
	return Message{text: body[:length], binary: body[length:], bare: length == 0}, nil
}

// ParseBytes is an upper estimate of the memory that Parse takes for images of that side.
func (m Message) ParseBytes(size int) int64 {
	// The data is copied once as text, and "0," becomes four bytes.
	return int64(3*len(m.text) + min(len(m.binary), MaxBatch*4*size*size))
}

// Parse reads a request to a model whose images have that side.
func (m Message) Parse(size int) (Request, error) {
	if m.bare {
		return parseBare(m.binary, size), nil
	}
	var message requestMessage
	if err := json.Unmarshal(m.text, &message); err != nil {
		return Request{}, fmt.Errorf("the request is not valid: %w", err)
	}
	request := Request{ID: message.ID, binaryOutput: message.Parameters.BinaryOutput}
	if err := request.readOutputs(message.Outputs); err != nil {
		return Request{}, err
	}
	if len(message.Inputs) != 1 || (message.Inputs[0].Name != bundle.InputImage && message.Inputs[0].Name != InputFile) {
		return Request{}, fmt.Errorf("there must be one input, named %q or %q", bundle.InputImage, InputFile)
	}
	return request, request.readInput(message.Inputs[0], m.binary, size)
}

// parseBare tells a tensor from a file by its values: read as floats, no image file stays within 0..1.
func parseBare(body []byte, size int) Request {
	if imageBytes := 4 * size * size; len(body)%imageBytes == 0 && len(body) <= MaxBatch*imageBytes {
		if tensor := binaryFloats(body); engine.CheckTensor(tensor, size) == nil {
			return Request{Tensor: tensor, binaryOutput: true}
		}
	}
	return Request{Files: [][]byte{body}, binaryOutput: true}
}

func (r *Request) readOutputs(outputs []outputRequest) error {
	if len(outputs) == 0 {
		return nil
	}
	parameters := outputs[0].Parameters
	switch {
	case len(outputs) > 1 || outputs[0].Name != bundle.OutputScores:
		return fmt.Errorf("the only output is %q", bundle.OutputScores)
	case parameters.SharedMemory != "":
		return errors.New("shared memory is not supported")
	case parameters.TopClasses < 0:
		return errors.New("classification cannot be negative")
	}
	r.topClasses = parameters.TopClasses
	if parameters.Binary != nil {
		r.binaryOutput = *parameters.Binary
	}
	return nil
}

func (r *Request) readInput(input inputMessage, binary []byte, size int) (err error) {
	inBinary, shape := input.Parameters.BinarySize != nil, []int(input.Shape)
	switch {
	case inBinary == (input.Data != nil):
		return errors.New("the input needs either data or binary_data_size")
	case inBinary && *input.Parameters.BinarySize != len(binary), !inBinary && len(binary) > 0:
		return fmt.Errorf("binary_data_size does not match the %d bytes after the JSON", len(binary))
	case len(shape) == 0 || shape[0] < 1 || shape[0] > MaxBatch:
		return fmt.Errorf("the shape must start with a batch size from 1 to %d", MaxBatch)
	}
	switch input.Datatype {
	case typeFloat:
		if !slices.Equal(shape[1:], []int{1, size, size}) {
			return fmt.Errorf("the shape of a tensor must be [batch,1,%d,%d], not %v", size, size, shape)
		}
		r.Tensor, err = readFloats(input.Data, binary, shape)
	case typeBytes:
		if len(shape) > 1 && !slices.Equal(shape[1:], []int{1}) {
			return fmt.Errorf("the shape of files must be [batch] or [batch,1], not %v", shape)
		}
		r.Files, err = readFiles(input.Data, binary, shape)
	default:
		return fmt.Errorf("the datatype must be %s for a tensor or %s for files", typeFloat, typeBytes)
	}
	return err
}
