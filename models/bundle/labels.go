package bundle

import (
	"encoding/json/v2"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// LabelsKey is the key, in an ONNX file's metadata, of the task and classes that its scores are for.
const LabelsKey = "currimae.labels"

// The numbers of ModelProto's metadata_props, and of the key and value of an entry, in onnx.proto.
const (
	metadataField        = 14
	keyField, valueField = 1, 2
)

func (m Manifest) labels() string {
	text, _ := json.Marshal(struct { // Validate refuses the only text that could fail
		Task    Task     `json:"task"`
		Classes []string `json:"classes"`
	}{m.Task, m.Classes})
	return string(text)
}

// Label appends the task and classes to the metadata of an ONNX file, which Bundle.Read then holds the manifest to.
func (m Manifest) Label(file []byte) []byte {
	entry := protowire.AppendString(protowire.AppendTag(nil, keyField, protowire.BytesType), LabelsKey)
	entry = protowire.AppendString(protowire.AppendTag(entry, valueField, protowire.BytesType), m.labels())
	return protowire.AppendBytes(protowire.AppendTag(file, metadataField, protowire.BytesType), entry)
}

// checkLabels finds an edit of the manifest that would give scores the wrong names.
func (m Manifest) checkLabels(name string, file []byte) error {
	if !strings.HasSuffix(name, ".onnx") {
		return nil
	}
	for _, entry := range fields(file, metadataField) {
		keys, values := fields(entry, keyField), fields(entry, valueField)
		if len(keys) == 1 && len(values) == 1 && string(keys[0]) == LabelsKey && string(values[0]) != m.labels() {
			return fmt.Errorf("%s was exported for %.1000s, and %s now says %s", name, values[0], ManifestFile, m.labels())
		}
	}
	return nil
}

// fields returns the values of one field of a protocol buffer without decoding the others, which hold the weights.
// A malformed message is left for the runtime to refuse.
func fields(message []byte, wanted protowire.Number) (values [][]byte) {
	for {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return values
		}
		if number == wanted && kind == protowire.BytesType {
			_, _, tagLength := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tagLength:])
			values = append(values, value)
		}
		message = message[length:]
	}
}
