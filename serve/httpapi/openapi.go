package httpapi

import (
	_ "embed"

	"go.yaml.in/yaml/v3"
)

//go:embed openapi.yaml
var openAPI []byte

func describeAPI(*call) (any, error) {
	var document map[string]any
	err := yaml.Unmarshal(openAPI, &document)
	return document, err
}
