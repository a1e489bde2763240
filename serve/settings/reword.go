package settings

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	unknownKey = regexp.MustCompile(`(?s)^(line \d+): field (.*) not found in type `)
	wrongKind  = regexp.MustCompile(`(?s)^(line \d+): cannot unmarshal .* into (.*)$`)
)

// reword puts a fault that the YAML library gives in Go's types into the words of the file.
func reword(fault string) error {
	if found := unknownKey.FindStringSubmatch(fault); found != nil {
		return fmt.Errorf("%s: %q is no key of this section", found[1], found[2])
	}
	if found := wrongKind.FindStringSubmatch(fault); found != nil {
		return fmt.Errorf("%s: expected %s", found[1], kindOf(found[2]))
	}
	return errors.New(fault)
}

func kindOf(goType string) string {
	switch {
	case goType == "bool":
		return "true or false"
	case goType == "string":
		return "one value"
	case strings.HasPrefix(goType, "float"):
		return "a number"
	case strings.HasPrefix(goType, "[]"):
		return "a list, with a - before each item"
	}
	return "keys with values, as KEY: VALUE"
}
