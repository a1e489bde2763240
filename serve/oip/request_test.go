package oip_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/oip"
)

const (
	size = 2
	// rawTensor is 0, 0.5, 1 and 0.25, little endian.
	rawTensor = "\x00\x00\x00\x00\x00\x00\x00\x3f\x00\x00\x80\x3f\x00\x00\x80\x3e"
)

type body struct{ text, binary string }

func input(datatype, shape, data string) body {
	return body{text: fmt.Sprintf(`{"inputs":[{"name":"image","datatype":%q,"shape":%s,"data":%s}]}`, datatype, shape, data)}
}

func binaryInput(datatype, shape, binary string) body {
	return body{fmt.Sprintf(`{"inputs":[{"name":"file","datatype":%q,"shape":%s,"parameters":{"binary_data_size":%d}}]}`,
		datatype, shape, len(binary)), binary}
}

func (b body) parse() (oip.Request, error) {
	message, err := oip.Split([]byte(b.text+b.binary), strconv.Itoa(len(b.text)))
	if err != nil {
		return oip.Request{}, err
	}
	return message.Parse(size)
}

var (
	tensors = []body{
		input("FP32", "[1,1,2,2]", "[0,0.5,1,2.5e-1]"),
		input("FP32", "[1,1,2,2]", "[[[[0, 0.5], [1, 0.25]]]]"),
		input("FP32", "[1,1,2,2]", "[[0,0.5,1,0.25]]"),
		binaryInput("FP32", "[1,1,2,2]", rawTensor),
		{binary: rawTensor},
	}
	files = []body{
		input("BYTES", "[2]", `["YWJj","ZA=="]`),
		input("BYTES", "[2,1]", `[["YWJj"],["ZA=="]]`),
		binaryInput("BYTES", "[2]", "\x03\x00\x00\x00abc\x01\x00\x00\x00d"),
	}
)

func TestEveryEncodingGivesTheSameInput(t *testing.T) {
	for _, sent := range tensors {
		request, err := sent.parse()
		require.NoError(t, err, sent)
		assert.Equal(t, []float32{0, 0.5, 1, 0.25}, request.Tensor, sent)
	}
	for _, sent := range files {
		request, err := sent.parse()
		require.NoError(t, err, sent)
		assert.Equal(t, [][]byte{[]byte("abc"), []byte("d")}, request.Files, sent)
	}
	const asLongAsATensor = "\x89PNG" + "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	request, err := body{binary: asLongAsATensor}.parse()
	require.NoError(t, err)
	assert.Equal(t, [][]byte{[]byte(asLongAsATensor)}, request.Files)
}

func TestRefusals(t *testing.T) {
	sound := binaryInput("FP32", "[1,1,2,2]", rawTensor)
	for sent, cause := range map[body]string{
		{text: `{"inputs":`}:                              "not valid",
		{text: `{"inputs":[]}`}:                           "one input",
		{text: `{"inputs":[{},{},{},{},{},{},{},{},{}]}`}: "too long",
		{text: `{"inputs":[{"name":"image"}]}`}:           "either data or",
		{text: `{"outputs":[{"name":"features"}]}`}:       "only output",
		{text: `{"outputs":[{"name":"scores","parameters":{"shared_memory_region":"r"}}]}`}: "shared memory",
		{sound.text, sound.binary + "x"}:                  "17 bytes after",
		{tensors[0].text, "x"}:                            "1 bytes after",
		input("FP64", "[1,1,2,2]", "[0,0,0,0]"):           "datatype",
		input("FP32", "[1,2,2,1]", "[0,0,0,0]"):           "must be [batch,1,2,2]",
		input("FP32", "[-1,1,2,2]", "[0,0,0,0]"):          "batch size",
		input("FP32", "[257,1,2,2]", "[0,0,0,0]"):         "batch size",
		input("FP32", "[1,1,2,2]", "[0.5,0.5,0.5]"):       "not match",
		input("FP32", "[1,1,2,2]", "[0,0,0,0,0]"):         "not match",
		input("FP32", "[1,1,2,2]", "[[[[0,0,0],[0]]]]"):   "not match",
		input("FP32", "[1,1,2,2]", "[0,null,0,0]"):        "value 1 is not",
		input("FP32", "[1,1,2,2]", `[0,0,"1",0]`):         "value 2 is not",
		input("BYTES", "[1]", `["not base64"]`):           "base64",
		input("BYTES", "[1,2]", `["",""]`):                "shape of files",
		binaryInput("FP32", "[2,1,2,2]", rawTensor):       "not match",
		binaryInput("BYTES", "[1]", "\xff\xff\xff\xffa"):  "not match",
		binaryInput("BYTES", "[1]", "\x01\x00\x00\x00ab"): "not match",
	} {
		_, err := sent.parse()
		assert.ErrorContains(t, err, cause, sent)
	}
	for _, length := range []string{"-1", "3", "two"} {
		_, err := oip.Split([]byte("{}"), length)
		assert.ErrorContains(t, err, oip.LengthHeader)
	}
}

func FuzzParse(f *testing.F) {
	for _, seeds := range [][]body{tensors, files} {
		for _, seed := range seeds {
			f.Add(seed.text, seed.binary)
		}
	}
	f.Fuzz(func(t *testing.T, text, binary string) {
		request, err := body{text, binary}.parse()
		if err != nil || text+binary == "" {
			return
		}
		require.NotEqual(t, request.Tensor == nil, request.Files == nil)
		require.Zero(t, len(request.Tensor)%(size*size))
		require.LessOrEqual(t, len(request.Files)+len(request.Tensor)/(size*size), oip.MaxBatch)
	})
}
