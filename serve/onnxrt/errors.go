package onnxrt

import (
	"errors"
	"regexp"
	"strings"
)

// sourcePosition matches where in the runtime's C++ an error arose, which hides its cause from a user.
var sourcePosition = regexp.MustCompile(`/\S+\.cc?:\d+ .*?\[ONNXRuntimeError\] : \d+ : \w+ : | ; GPU=.*`)

// oneLine makes an error of the runtime fit to print. The binding's errors are only text.
func oneLine(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(sourcePosition.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), ""))
}
