package httpapi

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
)

// object is a JSON object that keeps the order of its names.
type object[T any] struct {
	names  []string
	values []T
}

func (o object[T]) IsZero() bool { return len(o.names) == 0 }

func (o object[T]) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := encoder.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for index, name := range o.names {
		if err := encoder.WriteToken(jsontext.String(name)); err != nil {
			return err
		}
		if err := json.MarshalEncode(encoder, o.values[index]); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndObject)
}
